package client

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// shortestKey is the length from which a part of a URL that is not plain words is taken for a key.
const shortestKey = 12

func webAddress(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// hideKeysIn hides the parts of a URL that may be a key. The rest stays, as the server's own links start with it.
func (e *expander) hideKeysIn(u *url.URL) {
	user, password, _ := strings.Cut(u.User.String(), ":")
	e.hideKey(user+":", password, true)
	e.hideKey("", user, false)
	previous := ""
	for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
		e.hideKey("", segment, len(segment) >= shortestSecret && (previous == "key" || previous == "token"))
		previous = segment
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		e.hideKey("", name, false)
		e.hideKey(name+"=", value, isSecretName(name))
	}
}

// hideKey hides a value, with and without its escapes, if it is named as a key or looks like one.
// A short one could be any word, so it is hidden only after its prefix.
func (e *expander) hideKey(prefix, value string, named bool) {
	if value == "" || !named && !looksRandom(value) {
		return
	}
	if len(value) >= shortestSecret {
		prefix = ""
	}
	plain, _ := url.PathUnescape(value) // empty if it has a stray percent sign
	for _, form := range []string{prefix + value, prefix + cmp.Or(plain, value)} {
		e.hidden[form] = cmp.Or(e.hidden[form], prefix+"[key]")
	}
}

// plainWord matches a short word with up to four digits after it, or words that are joined by their capitals.
var plainWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-z]{0,16}|[a-z]{3,16}([A-Z][a-z]{3,15})+|([A-Z][a-z]{3,15})+)\d{0,4}$`)
})

// looksRandom reports whether text is long, and is not plain words, such as "issue-tracker-v2" or "DefaultCollection".
func looksRandom(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("-_.", r) })
	isOdd := func(word string) bool { return !plainWord().MatchString(word) }
	return len(text) >= shortestKey && slices.ContainsFunc(words, isOdd)
}
