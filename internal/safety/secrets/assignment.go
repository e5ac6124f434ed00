package secrets

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/internal/text/truncate"
)

const (
	maxNameBytes = 80
	// maxGap is how much space may align a name with its value.
	maxGap = 40
	// shortestPassword keeps values such as "yes" and "off" out.
	shortestPassword = 4
)

// A form is how a value is given to its name, which says how likely it is to be code.
type form int

const (
	inCode    form = iota // token = parse(raw), f(a, token=b)
	asSetting             // the value ends its line: "token: a", "token = a"
	asQuoted              // "token": "a", <token>a</token>
	asEnvLine             // TOKEN=a
)

// nameSuffixes are the words that follow the real name: a type, or the second half of a pair of name and value.
var nameSuffixes = []string{"value", "Value", "string", "String", "str"}

// assignedValue returns the secret that the =, : or comma at sign gives to a
// name such as API_KEY, and how far it has looked.
func assignedValue(text string, sign int) (_ span, looked int) {
	before := text[max(sign-2*maxGap-maxNameBytes, 0):sign]
	nameEnd := skipBack(before, len(strings.TrimSuffix(before, "?")), blank|quote)
	if nameEnd > 0 && (before[nameEnd-1] == '\\' || before[nameEnd-1] == ']') { // \"name\": and ["name"] =
		nameEnd = skipBack(before, nameEnd-1, quote)
	}
	name := before[skipBack(before, nameEnd, wordByte):nameEnd]
	if slices.Contains(nameSuffixes, name) {
		name = lastWord(before[:nameEnd-len(name)])
	}
	kind := credentialKind(name)
	if kind < hintedName {
		return span{}, 0
	}
	start := sign + 1
	if strings.HasPrefix(text[sign:], ":=") || strings.HasPrefix(text[sign:], "=>") {
		start++
	}
	tight := nameEnd == len(before) && text[sign] == '=' && skip(text, start, blank) == start
	value, how := valueAt(text, skip(text, start, blank))
	switch scheme := schemeBytes(text[value.from:]); {
	case scheme > 0:
		value, _ = valueAt(text, value.from+scheme)
		kind, how = tokenName, asQuoted
	case text[sign] == ',' && (how != asQuoted || has(name, lower) || !has(text[value.from:value.to], lower)):
		return span{}, 0 // only as in define("DB_PASSWORD", "a")
	case tight && !has(name, lower):
		how = asEnvLine
	case tight && how != asQuoted && strings.HasSuffix(before, "("+name):
		how = inCode
	case tight && how == inCode:
		how = asSetting // as in a URL or a connection string
	}
	if isAssignedSecret(name, kind, text[value.from:value.to], how) {
		return value, value.to
	}
	if value.to-value.from < maxNameBytes { // a short value may hold an assignment itself
		return span{}, 0
	}
	return span{}, value.to - maxNameBytes
}

// elementValue returns the secret before a closing tag, such as </password>, whose name starts at at.
func elementValue(text string, at int) span {
	name := text[at:skip(text[:min(at+maxNameBytes, len(text))], at, wordByte)]
	kind, end := credentialKind(name), at-len("</")
	if kind < keyName {
		return span{}
	}
	floor := max(end-maxUserInfo, 0)
	start := floor + strings.LastIndexAny(text[floor:end], ">\n") + 1
	if start == floor || text[start-1] != '>' || !isAssignedSecret(name, kind, text[start:end], asQuoted) {
		return span{}
	}
	return span{start, end}
}

// argumentValue returns the secret that follows the name at at after a space, as in "--token a" and "ENV TOKEN a".
func argumentValue(text string, at int) span {
	end := skip(text[:min(at+maxNameBytes, len(text))], at, wordByte)
	name := text[at:end]
	kind := credentialKind(name)
	if kind < tokenName || !strings.HasPrefix(text[end:], " ") || strings.HasPrefix(text[end:], " -") {
		return span{}
	}
	value, _ := valueAt(text, end+1)
	if !isAssignedSecret(name, kind, text[value.from:value.to], asSetting) {
		return span{}
	}
	return value
}

// credentialKind is kindOf, but rejects nearly every name by its last letters, or those before its last word.
func credentialKind(name string) nameKind {
	if !endsLikeCredential(name) && !endsLikeCredential(name[:strings.LastIndexByte(name, '_')+1]) {
		return ordinaryName
	}
	return kindOf(name)
}

// endsLikeCredential leaves out a bare "key", which is nearly always that of a map or a list.
func endsLikeCredential(name string) bool {
	end := skipBack(name, len(name), digit|dash)
	if end < 3 {
		return false
	}
	ending := [3]byte{name[end-3] | 0x20, name[end-2] | 0x20, name[end-1] | 0x20} // in lower case
	switch string(ending[:]) {
	case "key":
		return end > 3
	case "ken", "ret", "ord", "swd", "pwd", "ass", "uth", "ial", "als", "pat", "sig":
		return true
	case "ion":
		return strings.EqualFold(name[max(end-len("authorization"), 0):end], "authorization")
	case "ase":
		return strings.EqualFold(name[max(end-len("phrase"), 0):end], "phrase")
	}
	return false
}

// valueAt returns the word, or the quoted text, that starts at at.
func valueAt(text string, at int) (span, form) {
	if strings.HasPrefix(text[at:], `\"`) {
		at++
	}
	upTo := func(from, most int, ends string) span {
		rest := text[from:min(from+most, len(text))]
		if length := strings.IndexAny(rest, ends); length >= 0 {
			rest = rest[:length]
		}
		return span{from, from + len(strings.TrimSuffix(rest, truncate.Ellipsis))}
	}
	if at < len(text) && is(text[at], quote) {
		return upTo(at+1, maxKeyBytes, "\r\n\\"+text[at:at+1]), asQuoted
	}
	const wordEnds = " \t\r\n\"'`\\"
	part := upTo(at, maxKeyBytes, wordEnds+"&,;")
	word := upTo(at, part.to-at+maxNameBytes, wordEnds)
	after := skip(text, word.to, blank)
	isLast := endsLine(text, after) || after > word.to && text[after] == '#'
	// In a URL or a connection string, another name and its = follow the separator.
	rest := text[part.to:word.to]
	if isLast && !strings.Contains(rest, "=") && !strings.HasSuffix(rest, ",") && !strings.HasSuffix(rest, ";") {
		return word, asSetting
	}
	return part, inCode
}

// schemeBytes is the length of the word that starts the value of an Authorization header.
func schemeBytes(value string) int {
	for _, scheme := range []string{"Bearer ", "Basic ", "Token "} {
		if len(value) > len(scheme) && strings.EqualFold(value[:len(scheme)], scheme) {
			return len(scheme)
		}
	}
	return 0
}

var (
	// expression matches a call, an index, a field, a pointer, a generic type and a version.
	expression = sync.OnceValue(func() *regexp.Regexp {
		const name = `[A-Za-z_][A-Za-z_]*\d{0,3}`
		return regexp.MustCompile(`^[\w.:$*&!@>-]*[(\[{<](?:.*[)\]}>]|[\w.]*$)|^[*&!@$]*` + name + `(?:(?:\.|->|::)` + name + `)+$|` +
			`^[*&!@]+` + name + `$|^[~^v]?\d+\.\d+\.\d`)
	})
	// identifier matches the names of variables and types that have a digit: password2, Uint8Array, Sha256.
	identifier = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[A-Za-z_]*(?i:pass(?:word|wd)?|pwd)_?\d|[A-Za-z_]+(?:8|16|32|64|128|256|512)[A-Za-z_]*)\)?$`)
	})
)

// isAssignedSecret tells a secret from the code, the words and the samples that stand after such names.
func isAssignedSecret(name string, kind nameKind, value string, how form) bool {
	if len(value) < shortestPassword || has(value, blank) && how != asEnvLine || isFiller(value) || isPath(value) {
		return false
	}
	mixed := has(value, letter) && has(value, digit)
	switch {
	case kind < tokenName && name == "auth" && isLogin(value):
		return true
	case kind == hintedName:
		return how == asEnvLine && isToken(value) && isMixedCase(value)
	case kind == keyName: // a map's keys and hashes have such names too
		return isToken(value) && (how == asEnvLine || how != inCode && mixed && (!has(name, lower) || isMixedCase(value)))
	case isToken(value) && (mixed || how >= asQuoted):
		return true
	case how == inCode, strings.Contains(value, "://"):
		return false
	case how == asEnvLine && kind == passwordName:
		return !slices.Contains([]string{"true", "false", "null", "none"}, strings.ToLower(value))
	case how == asEnvLine:
		return isSecretValue(keyName, value)
	case how == asQuoted && mixed && hasOddSigns(value) && len(value) >= longValue:
		return true
	case expression().MatchString(value):
		return false
	case kind == passwordName:
		return isPassword(value, how)
	}
	return mixed && len(value) >= longToken && !isAddress(value) && (how == asQuoted || hasOddSigns(value))
}

func isPassword(value string, how form) bool {
	if len(value) < gramBytes || identifier().MatchString(value) {
		return false
	}
	isPhrase := len(value) >= longToken && strings.Count(value, "-") >= 2 && !strings.Contains(strings.ToLower(value), "pass")
	return has(value, letter) && (has(value, digit) || hasOddSigns(value) || looksRandom(value) || isPhrase) ||
		how == asQuoted && skip(value, 0, digit) == len(value)
}

// isLogin recognises a user and a password in base64, as registries keep them.
func isLogin(value string) bool {
	login, err := base64.StdEncoding.DecodeString(value)
	return err == nil && strings.Contains(string(login), ":") && !strings.ContainsFunc(string(login), func(r rune) bool {
		return r < ' ' || r > '~'
	})
}
