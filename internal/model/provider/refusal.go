package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/copane/copane/internal/text/jsonfmt"
)

var limitPatterns = sync.OnceValues(func() (window, allowance *regexp.Regexp) {
	const number = `(\d+(?:,\d{3})*)`
	return regexp.MustCompile(`(?i)(?:context (?:length|size|window)(?: is| of)?(?: only)?|tokens >|tokens allowed|` +
			`context limit: \d+ \+ \d+ >|prompt length is|allowed input length of|exceeds the limit of|token limit:|` +
			`for model with|should be \[1,) \(?` + number),
		regexp.MustCompile(`(?i)limit:? ` + number + `,(?: used:? [\d,]+,)? requested:? ~?` + number)
})

// numbersIn returns the pattern's groups as numbers, or nil if it does not match or one is absurd.
func numbersIn(text string, pattern *regexp.Regexp) (numbers []int) {
	match := pattern.FindStringSubmatch(text)
	for _, group := range match[min(len(match), 1):] {
		n, err := strconv.ParseInt(strings.ReplaceAll(group, ",", ""), 10, 32)
		if err != nil {
			return nil
		}
		numbers = append(numbers, int(n))
	}
	return numbers
}

// serverError is a server's error response, parsed.
type serverError struct {
	message  string
	kind     string // its code and type, such as "model_not_found"
	status   int    // a code that is an HTTP status
	overflow bool   // as the runner wire says it
	window   int
	daily    bool // the limit that was reached is a day's
}

// parseServerError reads an error in any of the shapes that servers use: text, a
// string, an object, that object under "error", or a list of those (Gemini).
func parseServerError(data []byte) serverError {
	var value any
	if json.Unmarshal(data, &value) != nil {
		return serverError{message: string(bytes.TrimSpace(data))}
	}
	var c serverError
	c.read(value)
	c.daily = bytes.Contains(data, []byte("PerDay")) // Gemini, which still names a wait of seconds
	c.message = cmp.Or(c.message, string(bytes.TrimSpace(data)))
	return c
}

func (c *serverError) read(value any) {
	switch v := value.(type) {
	case string:
		c.message = cmp.Or(v, c.message)
	case []any:
		if len(v) > 0 {
			c.read(v[0])
		}
	case map[string]any:
		if code, ok := v["code"].(float64); ok && code >= 400 && code < 600 {
			c.status = int(code)
		}
		for _, key := range []string{"code", "type", "status"} {
			if kind, ok := v[key].(string); ok {
				c.kind += " " + kind
			}
		}
		for _, key := range []string{"detail", "error", "message"} {
			c.read(v[key])
		}
		if overflow, ok := v["overflow"].(map[string]any); ok {
			limit, _ := overflow["limit"].(float64)
			c.overflow, c.window = true, int(min(max(limit, 0), math.MaxInt32))
		}
		if data, ok := v["data"].(map[string]any); ok && len(data) > 0 { // what a coded message is about
			details := jsonfmt.Raw(data)
			c.message += " " + string(details)
		}
		// OpenRouter keeps the words of the server behind it here.
		if metadata, ok := v["metadata"].(map[string]any); ok {
			if raw, ok := metadata["raw"].(string); ok {
				c.message += ": " + raw
			}
		}
	}
}

func (c serverError) mentions(phrases ...string) bool {
	return mentions(c.message+c.kind, phrases...)
}

func (c serverError) isOverflow() bool {
	return c.overflow || c.mentions("exceed context limit", "context_length_exceeded", "exceed_context_size",
		"maximum context length", "context window",
		"exceeds the available context", "context size has been exceeded", "prompt is too long", "input is too long",
		"exceeds the context length", "greater than the context length", "context length of only",
		"exceeds the maximum number of tokens", "maximum prompt length", "longer than the maximum model length",
		"context length is only", "reduce the length of the", "longer than the model's context length",
		"prompt too long", "prompt exceeds max length", "maximum allowed input length", "exceeded model token limit",
		"configured context size", "context_window_exceeded", "range of input length", "context length exceeded",
		"too many tokens", "token limit exceeded", "decoded body exceeds", "tokens_limit_reached") ||
		c.mentions("token count") && c.mentions("exceeds the limit", "exceeds the maximum")
}

// exceededAllowance returns the tokens-per-minute limit if this request alone exceeds it, so no wait helps, or 0.
func (c serverError) exceededAllowance() int {
	_, allowance := limitPatterns()
	if n := numbersIn(c.message, allowance); n != nil && n[1] > n[0] && !c.mentions("per day") {
		return n[0]
	}
	return 0
}

// isBadKey is for the servers that say so with status 400, or in the stream.
func (c serverError) isBadKey() bool {
	return c.mentions("api key not valid", "valid api key", "key expired", "key has expired",
		"token expired", "token has expired", "expiredtoken")
}

func (c serverError) isUnknownModel() bool {
	return c.mentions("model") && c.mentions("model_not_found", "not_found_error", "not found", "not exist",
		"unknown model", "invalid model", "not a valid model", "no such model", "model is required", "provide a model")
}

// refusal explains a reply whose status is not a success.
func (c *client) refusal(response *http.Response, data []byte) *Error {
	status := response.StatusCode
	if target, err := response.Location(); err == nil && status/100 == 3 {
		e := failf("%s redirects to %s, and the request was not sent on. If you trust that address, use it in the base URL.", c.address(), c.show(target))
		e.Status = status
		return e
	}
	said := parseServerError(data)
	if strings.HasPrefix(said.message, "<") {
		said = serverError{message: "a web page, not JSON"}
	}
	e := c.explain(status, said, retryAfter(response.Header))
	e.Retryable = e.Retryable && response.Header.Get("X-Should-Retry") != "false"
	return e
}

// reported explains an error that came inside a successful reply.
func (c *client) reported(data []byte) *Error {
	said := parseServerError(data)
	return c.explain(said.status, said, 0)
}

func (c *client) explain(status int, said serverError, wait time.Duration) *Error {
	wait = cmp.Or(wait, statedWait(said.message))
	limited := status == http.StatusTooManyRequests || said.mentions("rate_limit", "toomanyrequests", "throttling")
	e := &Error{Status: status, RetryAfter: wait, said: c.quote(said.message)}
	cause, next := "reported an error", "Try again; if it repeats, check the server's log."
	switch {
	case status == http.StatusPaymentRequired, said.mentions("insufficient_quota", "credit balance is too low",
		"insufficient balance", "spend limit", "api usage limits"):
		cause, next = "says that the account's quota or credit is used up", "Add credit, or use another model."
	case said.exceededAllowance() > 0:
		cause = "takes fewer tokens in a minute than this request holds"
		next = "Raise the account's rate limit, or use another model."
		e.Overflow, e.Window = true, said.exceededAllowance()
	case isMalformedCall(said.message + said.kind):
		return c.malformedCall(e.said)
	case limited && (said.daily || wait == 0 && said.mentions("per day", "per-day", "daily")):
		cause, next = "says that today's quota is used up", "Try again tomorrow, or use another model."
	case limited:
		cause, next = "is limiting the rate of requests", waitAdvice(wait)
		e.Retryable = wait <= maxWait
	case status == http.StatusUnauthorized, status == http.StatusForbidden, said.isBadKey():
		cause, next = c.keyAdvice()
		e.refused = status == http.StatusForbidden // which is also how a firewall or a moderator says no
	case said.isOverflow():
		cause, next = "says that the conversation is too long for the model", "Give the model a larger context, or start a new conversation."
		e.Overflow, e.Window = true, said.window
		window, _ := limitPatterns()
		if n := numbersIn(said.message, window); n != nil && e.Window == 0 {
			e.Window = n[0]
		}
	case status < 500 && said.isUnknownModel():
		cause, next = fmt.Sprintf("does not know the model %q", c.quote(c.Model)), "Check the model's name."
		e.unknownModel = true
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, said.mentions("unexpected endpoint"):
		cause, next = "has no model API at that path", c.urlAdvice()
	case status == http.StatusRequestEntityTooLarge:
		cause, next = "says that the request is too large", "Send fewer or smaller attachments, or start a new conversation."
		e.refused = true
	case status >= 500, status == http.StatusRequestTimeout,
		status == 0 && said.mentions("overloaded", "server_error", "api_error",
			"timeout", "unavailable", "internalerror", "badgateway"):
		cause = "failed to answer"
		e.Retryable = status != http.StatusNotImplemented && wait <= maxWait
		if wait > 0 {
			next = waitAdvice(wait)
		}
	case status >= 400:
		cause, next = "refused the request", "Check that the model supports what was sent, or use another."
		e.refused = true
	}
	e.text = fmt.Sprintf("%s %s%s. %s", c.address(), cause, errorDetail(status, e.said), next)
	return e
}

func errorDetail(status int, said string) string {
	switch {
	case status != 0 && said != "":
		return fmt.Sprintf(" (%d: %s)", status, said)
	case status != 0:
		return fmt.Sprintf(" (%d)", status)
	case said != "":
		return " (" + said + ")"
	}
	return ""
}

func (c *client) urlAdvice() string {
	if c.Provider != wireChat {
		return "Check the base URL, and that the server speaks the " + c.Provider + " wire."
	}
	if strings.Contains(c.base.Path, "/v1") {
		return "Check the base URL."
	}
	return "The base URL usually ends in /v1: try " + c.address() + "/v1"
}

func waitAdvice(wait time.Duration) string {
	if wait <= 0 {
		return "Wait a moment, then try again."
	}
	return fmt.Sprintf("Try again in %s, or use another model.", max(wait.Round(time.Second), time.Second))
}
