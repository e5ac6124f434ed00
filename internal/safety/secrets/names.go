package secrets

import (
	"slices"
	"strings"
	"sync"
)

// A nameKind is what the name of a setting says of its value.
type nameKind int

const (
	ordinaryName nameKind = iota // PORT
	unknownName                  // STRIPE
	hintedName                   // AUTH_HEADER, but also PASSWORD_HASHER
	keyName                      // STRIPE_KEY, but also SORT_KEY
	tokenName                    // API_KEY, clientSecret
	passwordName                 // DB_PASSWORD, whose value need not be random
)

var (
	passwordEndings = []string{"password", "passwd", "passphrase", "passwords"}
	passwordWords   = []string{"pass", "pwd", "pw"}
	tokenEndings    = []string{"secret", "token", "apikey", "secretkey", "accesskey", "credential", "credentials"}
	keyWords        = []string{"key", "keys", "auth", "authorization", "pat", "salt", "cookie", "sig", "signature"}
	// qualifiers say which of several a credential is, when they follow its name.
	qualifiers = []string{
		"admin", "base", "db", "dev", "live", "local", "new", "old", "prod", "production", "root", "stage", "staging", "test",
	}
	// keyKinds make a key a credential when they stand before it.
	keyKinds = []string{
		"api", "secret", "access", "private", "signing", "encryption", "master", "license", "auth", "account", "admin",
		"subscription",
	}
	// publicWords, before "token" or "key", make it one that an agent must be able to read and hand back.
	publicWords = []string{
		"cache", "continuation", "cursor", "foreign", "idempotency", "next", "object", "page", "pagination", "partition",
		"primary", "pub", "public", "publishable", "request", "row", "sort", "sync",
	}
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
	last := len(words) - 1
	for last > 0 && (slices.Contains(qualifiers, words[last]) || !has(words[last], letter)) {
		last--
	}
	switch {
	case last < 0:
		return unknownName
	case name == "PWD", name == "PASS":
		return ordinaryName
	case last > 0 && (words[last] == "token" || words[last] == "key") && slices.Contains(publicWords, words[last-1]):
		return ordinaryName
	}
	if kind := kindOfWord(words, last); kind != unknownName {
		return kind
	}
	for i := range last {
		if kindOfWord(words, i) != unknownName {
			return hintedName
		}
	}
	if slices.Contains(ordinaryWords(), words[len(words)-1]) {
		return ordinaryName
	}
	return unknownName
}

func kindOfWord(words []string, i int) nameKind {
	switch word := strings.TrimRight(words[i], "0123456789"); {
	case hasEnding(word, passwordEndings), slices.Contains(passwordWords, word):
		return passwordName
	case hasEnding(word, tokenEndings), word == "key" && i > 0 && slices.Contains(keyKinds, words[i-1]):
		return tokenName
	case slices.Contains(keyWords, word):
		return keyName
	}
	return unknownName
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
