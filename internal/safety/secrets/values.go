package secrets

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	// shortestMixed is the least length of a value of letters and digits whose name does not mark it as a secret.
	shortestMixed = 8
	// longPhrase is a length at which even a value of plain words is seldom a name of the project.
	longPhrase = 20
	oddSigns   = "!#$%^&*~?@"
	// longValue is a length at which a value is seldom a word of the project.
	longValue = 12
	// longToken is the least length of a token that has nothing but its look to tell it by.
	longToken = 16
)

var (
	// setting matches a name and its value in the usual formats of settings, and in .netrc.
	setting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:([\w.-]+)["']?[ \t]*[=:]|\b(password)[ \t])[ \t]*` +
			`("(?:[^"\\]|\\.)*"|'[^']*'|` + "`[^`]*`" + `|[^\s{\[][^\r\n]*)`)
	})
	// address matches a path, a host, a mail address or a URL.
	address = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:arn:|[~.]{0,2}/|[A-Za-z]:\\|[a-z0-9+:]+://|(?:[\w.+-]+@)?[a-z0-9.-]+\.[a-z]+(?::\d+)?(?:$|[/,]))`)
	})
	// defaults are passwords that everybody has, and that are ordinary words too.
	defaults = []string{
		"admin", "default", "development", "docker", "elastic", "example", "guest", "localhost", "mariadb", "minioadmin",
		"mongodb", "password", "postgres", "postgresql", "production", "rabbitmq", "secret", "testing",
	}
	secretWords = []string{"secret", "pass", "token", "key", "private"}
	// reference matches a variable, a command, a format's verb and a name in brackets.
	reference = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\$\w+$|\$\(|#\{|%[(svq]|<.*>$|\{.*\}$|\[.*\]$|%.*%$)|%[svq](?:\W|$)`)
	})
	// filler matches what stands in a sample where a secret would be.
	filler = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)xxxx|\*{4}|(?:^|[^a-z])your|change[-_]?me|placeholder|redacted|masked|\.\.\.|not-needed`)
	})
)

// valuesIn returns the secrets in the text of a secret file.
func valuesIn(path, text string) []string {
	values := shapesIn(text)
	var ordinary []string
	for _, match := range setting().FindAllStringSubmatch(text, -1) {
		kind, value := kindOf(match[1]+match[2]), unquote(match[3], match[2] != "")
		switch {
		case kind == unknownName && !listsVariables(path) && !isToken(value):
		case mayBeOrdinary(path) && (has(value, blank) || !has(value, digit) && len(value) < longPhrase):
		case isSecretValue(kind, value):
			values = append(values, value)
			if plain, err := strconv.Unquote(match[3]); err == nil {
				values = append(values, plain)
			}
		case strings.Contains(value, "://"): // the address of a webhook is its password
			parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("/?&=:@", r) })
			values = append(values, slices.DeleteFunc(parts, func(part string) bool { return !isToken(part) })...)
		case kind == ordinaryName && !looksRandom(value):
			ordinary = append(ordinary, value)
		}
	}
	// A certificate is lines of base64 too, and is public.
	if !strings.Contains(text, "-----BEGIN") {
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if filepath.Base(path) == ".pgpass" && line != "" && line[0] != '#' {
				values = append(values, line[strings.LastIndexByte(line, ':')+1:])
			} else if isToken(line) && !strings.Contains(strings.TrimRight(line, "="), "=") {
				values = append(values, line)
			}
		}
	}
	// A password that is also the name of the user or the database is a word of the project.
	return slices.DeleteFunc(values, func(value string) bool { return slices.Contains(ordinary, value) })
}

func shapesIn(text string) (values []string) {
	for _, s := range append(findKeys(text), findShapes(text)...) {
		if value := text[s.from:s.to]; !slices.Contains(defaults, strings.ToLower(value)) {
			values = append(values, value)
		}
	}
	return values
}

// unquote drops the quotes around a value, or else the comment after it.
func unquote(value string, oneWord bool) string {
	if len(value) >= 2 && is(value[0], quote) && value[len(value)-1] == value[0] {
		return value[1 : len(value)-1]
	}
	if oneWord {
		return strings.Fields(value)[0]
	}
	value, _, _ = strings.Cut(strings.ReplaceAll(value, "\t#", " #"), " #")
	return strings.TrimSpace(value)
}

// isSecretValue reports whether a value is to be masked wherever it turns up.
// The less its name says, the less it may look like a word of the project.
func isSecretValue(kind nameKind, value string) bool {
	mixed := has(value, letter) && has(value, digit) && len(value) >= shortestMixed
	switch {
	case kind == ordinaryName, len(value) < gramBytes, isFiller(value), slices.Contains(defaults, strings.ToLower(value)):
		return false
	case kind == passwordName:
		return !isPath(value) && !strings.Contains(value, "://")
	case isAddress(value):
		return false
	case kind == tokenName:
		return has(value, letter) || len(value) >= longValue
	case has(value, blank), !has(value, letter), value[0] == '-':
		return false
	case kind == keyName:
		return mixed || len(value) >= longValue
	case kind == hintedName && mixed && skip(value, 0, alphanumeric) == len(value):
		return true
	}
	lowered := strings.ToLower(value)
	says := slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(lowered, word) })
	return len(value) >= shortestMixed && (looksRandom(value) || hasOddSigns(value) || longestRun(value, digit) >= 4) ||
		kind == unknownName && (says && len(value) >= longValue || len(value) >= longPhrase && !strings.Contains(value, "/"))
}

// isAddress tells a path, a host or a URL from base64 that starts with a slash.
func isAddress(value string) bool {
	return address().MatchString(value) && !hasOddSigns(value) && (!isToken(value) || strings.Count(value, "/") > len(value)/8) ||
		strings.Contains(value, "://")
}

func isPath(value string) bool { return strings.Count(value, "/") >= 2 && isAddress(value) }

// hasOddSigns reports whether a value has the signs that a generated password has, and a name does not.
func hasOddSigns(value string) bool {
	first := strings.IndexAny(value, oddSigns)
	return first >= 0 && (first != strings.LastIndexAny(value, oddSigns) || has(value, digit) && isMixedCase(value))
}

// isToken reports whether a value is long and random, and all of one piece.
func isToken(value string) bool {
	isHex := len(value) >= 2*longToken && strings.Trim(value, "0123456789abcdef-") == "" && has(value, letter) && has(value, digit)
	return isHex || len(value) >= longToken && skip(value, 0, base64Byte|dash) == len(value) && looksRandom(value)
}

// isFiller reports whether a value refers to a secret, or only shows where one goes.
func isFiller(value string) bool {
	switch {
	case value == "", strings.Trim(value, value[:1]) == "", strings.Contains(value, "${"), strings.Contains(value, "{{"):
		return true
	case len(value) >= 2*longToken && !has(value, blank) && hasOddSigns(value) && has(value, digit):
		return false // any signs may meet in a generated one
	}
	return reference().MatchString(value) && !looksRandom(value) || filler().MatchString(value) && !looksRandom(value)
}
