package provider

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/copane/copane/internal/model/headers"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/session"
)

const (
	maxQuote = 400 // characters of a server's own words
	// Anything shorter is a placeholder, and hiding it would garble every message.
	minSecret = 4
	hidden    = "[hidden]"
)

// An Error is a request that failed. Its text names the cause and the next
// step, is safe to print, and never holds the key.
type Error struct {
	Status     int           // the HTTP status, or the code of an error in the stream; else 0
	Retryable  bool          // the same request may soon succeed
	RetryAfter time.Duration // the wait that the server asked for
	Overflow   bool          // the prompt is larger than the model's window
	Window     int           // that window in tokens, if the server named it

	text         string
	said         string // the server's own words, quoted
	unknownModel bool
	refused      bool // perhaps for something that the conversation holds
	stalled      bool
	malformed    bool // the model wrote a call that the server could not parse
}

func (e *Error) Error() string { return e.text }

// Is makes an error match [session.ErrOverflow] or [session.ErrRefused].
func (e *Error) Is(target error) bool {
	return e.Overflow && target == session.ErrOverflow || e.refused && target == session.ErrRefused
}

// ContextWindow returns the window that an overflow named, or 0.
func (e *Error) ContextWindow() int { return e.Window }

func failf(format string, args ...any) *Error {
	return &Error{text: fmt.Sprintf(format, args...)}
}

func retryf(format string, args ...any) *Error {
	return &Error{text: fmt.Sprintf(format, args...), Retryable: true}
}

// address is the base URL as errors show it.
func (c *client) address() string { return c.show(c.base) }

func (c *client) show(u *url.URL) string {
	return c.quote(u.Scheme + "://" + u.Host + u.Path)
}

func (c *client) modelName() string { return cmp.Or(termtext.Line(c.Model), "The model") }

func (c *client) keyName() string {
	if c.KeySource == "" {
		return "the key"
	}
	return "the key from " + c.quote(c.KeySource)
}

// quote makes outside text fit for an error: one short line, with no secret.
// Secrets go before the cut, which could otherwise leave half of one.
func (c *client) quote(text string) string {
	text = strings.Join(strings.Fields(hide(text, c.secrets())), " ")
	return termtext.Line(truncate.Shorten(text, maxQuote))
}

func hide(text string, secrets []string) string {
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, hidden)
	}
	return text
}

// secrets lists whatever may be a credential, and more, in each form that a
// server might echo it, longest first.
func (c *client) secrets(more ...string) []string {
	c.mu.Lock()
	plain := slices.Concat(c.allKeys, headers.Keys(c.Headers), more)
	c.mu.Unlock()
	if user := c.base.User; user != nil {
		password, _ := user.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		plain = append(plain, cmp.Or(password, user.Username()), basic)
	}
	for name, values := range c.base.Query() {
		if namesSecret(name) {
			plain = append(plain, values...)
		}
	}
	for name, value := range c.Headers {
		if namesSecret(name) {
			plain = append(plain, value[strings.LastIndexByte(strings.TrimRight(value, " "), ' ')+1:])
		}
	}
	var forms []string
	for _, secret := range plain {
		if secret = strings.TrimSpace(secret); len(secret) >= minSecret {
			quoted := strconv.Quote(secret)
			forms = append(forms, secret, quoted[1:len(quoted)-1], url.QueryEscape(secret), url.PathEscape(secret),
				strings.ReplaceAll(secret, "/", `\/`))
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	return forms
}

func namesSecret(name string) bool {
	return mentions(name, "auth", "key", "token", "secret", "pass", "cookie", "sig", "code", "credential")
}

// mentions reports whether text holds any of the lower-case phrases, in any case.
func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
