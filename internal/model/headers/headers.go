// Package headers fills environment variables into the HTTP headers of the user's settings.
package headers

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"
)

// variable matches ${NAME}, with the optional "env:" and ":-default" that an MCP server's headers also take.
var variable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(?:env:)?(\w+)(:-[^}]*)?\}`)
})

// public are the variables that hold no secret, and that commands need.
var public = []string{"HOME", "HOSTNAME", "LANG", "LOGNAME", "PWD", "SHELL", "TERM", "USER", "USERNAME"}

// KeyVariables returns the variables that the headers take keys from, sorted.
func KeyVariables(headers map[string]string) []string {
	var names []string
	for _, value := range headers {
		for _, match := range variable().FindAllStringSubmatch(value, -1) {
			if !slices.Contains(public, match[1]) {
				names = append(names, match[1])
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Keys returns the values of the [KeyVariables].
func Keys(headers map[string]string) []string {
	var keys []string
	for _, name := range KeyVariables(headers) {
		keys = append(keys, lookUp(name))
	}
	return keys
}

// Set adds the headers to a request's. Its error never holds a variable's value.
func Set(into http.Header, headers map[string]string) error {
	for _, header := range slices.Sorted(maps.Keys(headers)) {
		var err error
		into.Set(header, variable().ReplaceAllStringFunc(headers[header], func(text string) string {
			match := variable().FindStringSubmatch(text)
			name, value := match[1], lookUp(match[1])
			fallback, optional := strings.CutPrefix(match[2], ":-")
			switch {
			case value == "" && optional:
				return fallback
			case value == "":
				err = fmt.Errorf("%s is not set, and the header %s needs it; set it and start copane again",
					name, header)
			case !httpguts.ValidHeaderFieldValue(value):
				err = fmt.Errorf("%s holds a line break or a control character, which the header %s cannot",
					name, header)
			}
			return value
		}))
		if err != nil {
			return err
		}
	}
	return nil
}

func lookUp(name string) string { return strings.TrimSpace(os.Getenv(name)) }
