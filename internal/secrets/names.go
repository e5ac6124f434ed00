package secrets

import (
	"slices"
	"strings"
	"sync"
)

// A nameKind is what the name of a setting says of its value.
type nameKind int

const (
	ordinaryName nameKind = iota // PORT, TOKEN_FILE
	unknownName                  // STRIPE
	keyName                      // STRIPE_KEY, but also SORT_KEY
	tokenName                    // API_KEY, clientSecret
	passwordName                 // DB_PASSWORD, whose value need not be random
)

var (
	passwordEndings = []string{"password", "passwd", "passphrase", "passwords"}
	passwordWords   = []string{"pass", "pwd", "pw"}
	tokenEndings    = []string{"secret", "token", "apikey", "secretkey", "accesskey", "credential", "credentials"}
	keyWords        = []string{"key", "keys", "auth", "authorization", "pat", "salt", "cookie", "sig", "signature"}
	// keyKinds make a key a credential when they stand before it.
	keyKinds = []string{
		"api", "secret", "access", "private", "signing", "encryption", "master", "license", "auth", "account", "admin",
		"subscription",
	}
	// positionWords mark a token that is a place in a list, which an agent must hand back.
	positionWords = []string{"page", "next", "continuation", "cursor", "sync", "pagination", "idempotency"}
	// ordinaryWords, last in a name, say that the value describes something.
	ordinaryWords = sync.OnceValue(func() []string {
		return strings.Fields(`
			adapter algorithm arn backend branch bucket channel charset class cluster color commit currency database
			db description dir domain driver email enabled encoding endpoint engine env environment expires expiry
			features file format from group handler header host hostname hosts id image in issuer label lang
			language length level locale method mode model module name namespace origin origins path platform policy
			port prefix profile profiles project provider queue region role root schema scope scopes server service
			sha slug sock stage strategy tag target theme timeout timezone title topic ttl type tz uri url user
			username version zone`)
	})
)

func kindOf(name string) nameKind {
	words := wordsOf(name)
	if len(words) == 0 {
		return unknownName
	}
	last := words[len(words)-1]
	if name == "PWD" || slices.Contains(ordinaryWords(), last) ||
		slices.ContainsFunc(words, func(word string) bool { return slices.Contains(positionWords, word) }) {
		return ordinaryName
	}
	kind := unknownName
	for i, word := range words {
		switch {
		case hasEnding(word, passwordEndings), slices.Contains(passwordWords, word):
			return passwordName
		case hasEnding(word, tokenEndings), word == "key" && i > 0 && slices.Contains(keyKinds, words[i-1]):
			kind = tokenName
		}
	}
	if kind == unknownName && slices.Contains(keyWords, last) {
		return keyName
	}
	return kind
}

func hasEnding(word string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// wordsOf splits snake_case, kebab-case and camelCase into words in lower case.
func wordsOf(name string) (words []string) {
	start := 0
	for i := 0; i <= len(name); i++ {
		ends := i == len(name) || !is(name[i], alphanumeric)
		if !ends && (i == 0 || !is(name[i], upper) || !is(name[i-1], lower|digit)) {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if start = i; ends {
			start++
		}
	}
	return words
}
