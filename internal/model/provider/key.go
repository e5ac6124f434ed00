package provider

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/copane/copane/internal/model/headers"
	"github.com/copane/copane/internal/sys/channel"
)

// loadKey returns the key, which it reads at the first call and after a refusal.
// Requests that share a client wait for one reading, as a command may prompt.
func (c *client) loadKey(ctx context.Context) (string, error) {
	if c.Key == nil {
		return "", nil
	}
	if !channel.Send(ctx, c.readingKey, struct{}{}) {
		return "", ctx.Err()
	}
	defer func() { <-c.readingKey }()
	c.mu.Lock()
	key, known := c.key, c.hasKey
	c.mu.Unlock()
	if known {
		return key, nil
	}
	key, err := c.Key(ctx)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", failf("Could not read %s: %s", c.keyName(), c.quote(err.Error()))
	}
	key = strings.TrimSpace(key)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return "", failf("Could not use %s: it holds a line break or a control character. Make it a single line.",
			c.keyName())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.key, c.hasKey = key, true
	if !slices.Contains(c.allKeys, key) {
		c.allKeys = append(c.allKeys, key)
	}
	return key, nil
}

// withFreshKey makes a request, and makes it once more if its key was refused and there is now another.
// The request reports whether it could be repeated.
func (c *client) withFreshKey(ctx context.Context, request func() (repeatable bool, err error)) error {
	used, err := c.loadKey(ctx)
	if err != nil {
		return err
	}
	repeatable, refusal := request()
	if refusal == nil || !repeatable {
		return refusal
	}
	fresh, err := c.loadKey(ctx)
	switch {
	case err != nil:
		return err
	case fresh == used:
		return refusal
	}
	_, err = request()
	return err
}

// forgetKey makes the next request read the key again, and reports whether there was one.
func (c *client) forgetKey() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hasKey = false
	return c.key != ""
}

// keyAdvice explains a refusal of access. It also drops the cached key, so that the next request reads it again.
func (c *client) keyAdvice() (cause, next string) {
	const check = "Check that the key is current and may use this model."
	variables := headers.KeyVariables(c.Headers)
	switch {
	case c.forgetKey():
		return "refused " + c.keyName(), check
	case c.KeySource != "":
		return "needs a key, and " + c.keyName() + " is empty", "Set it, then try again."
	case len(variables) > 0:
		return "refused the key from " + strings.Join(variables, " and "), check
	case len(c.Headers) > 0:
		return "refused access with the profile's headers",
			"Check any key among them, where a variable is written ${NAME}, or give the profile an api_key_env."
	}
	return "refused access, and no key is set",
		"Start copane with COPANE_API_KEY set, or give the profile an api_key_env or api_key_command."
}
