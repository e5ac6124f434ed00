package secrets

import (
	"slices"
	"strings"
)

const (
	maxNameBytes = 80
	// maxGap is how much space may align a name with its value.
	maxGap = 40
	// shortestPassword keeps values such as "yes" and "off" out.
	shortestPassword = 4
)

// assignedValue returns the secret that the = or : at sign gives to a name
// such as API_KEY, and how far it has looked.
func assignedValue(text string, sign int) (_ span, looked int) {
	before := text[max(sign-maxGap-maxNameBytes, 0):sign]
	nameEnd := skipBack(before, len(before), blank|quote)
	if nameEnd > 0 && (before[nameEnd-1] == '\\' || before[nameEnd-1] == ']') { // \"name\": and ["name"] =
		nameEnd = skipBack(before, nameEnd-1, quote)
	}
	if !endsLikeCredential(before[:nameEnd]) {
		return span{}, 0
	}
	name, start := before[skipBack(before, nameEnd, wordByte):nameEnd], sign+1
	kind := kindOf(name)
	if kind < keyName {
		return span{}, 0
	}
	if strings.HasPrefix(text[sign:], ":=") || strings.HasPrefix(text[sign:], "=>") {
		start++
	}
	tight := nameEnd == len(before) && text[sign] == '=' && skip(text, start, blank) == start
	value, quoted := valueAt(text, skip(text, start, blank))
	if scheme := schemeBytes(text[value.from:]); scheme > 0 {
		value, _ = valueAt(text, value.from+scheme)
		kind, quoted = tokenName, true
	}
	content := text[value.from:value.to]
	isSetting := tight || text[sign] == ':' && endsLine(text, value.to)
	if isAssignedSecret(kind, content, quoted, tight && !has(name, lower)) ||
		kind == passwordName && isSetting && isPlainPassword(content) {
		return value, value.to
	}
	if value.to-value.from < maxNameBytes { // a short value may hold an assignment itself
		return span{}, 0
	}
	return span{}, value.to - maxNameBytes
}

// endsLikeCredential turns away nearly every name by its last letters. A bare
// "key" is nearly always that of a map or a list.
func endsLikeCredential(text string) bool {
	end := skipBack(text, len(text), digit|dash)
	if end < 3 {
		return false
	}
	ending := [3]byte{text[end-3] | 0x20, text[end-2] | 0x20, text[end-1] | 0x20} // in lower case
	switch string(ending[:]) {
	case "key":
		return end > 3 && is(text[end-4], wordByte)
	case "ken", "ret", "ord", "swd", "pwd", "ass", "uth", "ial", "als", "pat", "sig":
		return true
	case "ion":
		return strings.EqualFold(text[max(end-len("authorization"), 0):end], "authorization")
	case "ase":
		return strings.EqualFold(text[max(end-len("phrase"), 0):end], "phrase") || strings.HasSuffix(text[:end], "KEY_BASE")
	}
	return false
}

// valueAt returns the word, or the quoted text, that starts at at.
func valueAt(text string, at int) (_ span, quoted bool) {
	if strings.HasPrefix(text[at:], `\"`) {
		at++
	}
	ends := " \t\r\n\"'`\\&,;"
	if quoted = at < len(text) && is(text[at], quote); quoted {
		ends = "\r\n\\" + text[at:at+1]
		at++
	}
	length := strings.IndexAny(text[at:], ends)
	if length < 0 {
		length = len(text) - at
	}
	return span{at, at + len(strings.TrimSuffix(text[at:at+length], Ellipsis))}, quoted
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

// isAssignedSecret tells a secret from the code, the words and the samples that
// stand after such names. In a line of the form NAME=value there is no code.
func isAssignedSecret(kind nameKind, value string, quoted, isEnvLine bool) bool {
	if len(value) < shortestPassword || isFiller(value) || has(value, blank) && !isEnvLine {
		return false
	}
	mixed := has(value, letter) && has(value, digit)
	switch {
	case isToken(value) && (mixed || quoted || isEnvLine):
		return kind > keyName || isEnvLine
	case address().MatchString(value), strings.ContainsAny(value, "()[]{}") && (!quoted || !mixed):
		return false
	case isEnvLine && kind == passwordName:
		return !slices.Contains([]string{"true", "false", "null", "none"}, strings.ToLower(value))
	case isEnvLine:
		return kind == tokenName && isSecretValue(unknownName, value)
	case !quoted || !mixed:
		return false
	case kind == passwordName:
		return len(value) >= gramBytes
	}
	return kind == tokenName && len(value) >= longToken
}

// isPlainPassword tells a password without quotes from the name of a type or a variable.
func isPlainPassword(value string) bool {
	if len(value) < gramBytes || !has(value, letter) || isFiller(value) || strings.ContainsAny(value, ".()[]{}<>| ") {
		return false
	}
	couldBeType := isMixedCase(value) && longestRun(value, digit) < 3 && skip(value, 0, wordByte) == len(value)
	return has(value, digit) && !couldBeType || looksRandom(value)
}
