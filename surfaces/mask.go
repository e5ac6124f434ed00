package surfaces

import (
	"encoding/json"
	"strings"

	"github.com/copane/copane/internal/safety/secrets"
)

// A Filter takes the secrets out of all that a gate hands to an agent. It must
// be safe for concurrent use.
type Filter interface {
	// Mask replaces each secret with "[masked]", except those that stand in the
	// files at the paths revealed. It keeps the number of lines.
	Mask(text string, revealed ...string) string
	// HoldsMask reports whether text has a "[masked]" that may stand for a secret.
	HoldsMask(text string) bool
}

type noFilter struct{}

func (noFilter) Mask(text string, _ ...string) string { return text }
func (noFilter) HoldsMask(string) bool                { return false }

// Mask applies the gate's filter to text that reaches an agent by another way than a call.
func (g *Gate) Mask(text string) string { return g.root().options.Filter.Mask(text) }

// Mask applies the filter that the call's result will pass. A handler that cuts
// its text uses it first, since part of a secret is harder to recognise.
func (c *Call) Mask(text string) string {
	if c.flow == nil {
		return text
	}
	return c.flow.mask(text)
}

func (f *flow) mask(text string) string {
	if f.byUser {
		return text
	}
	return f.gate.root().options.Filter.Mask(text, f.revealedFiles()...)
}

func (f *flow) revealedFiles() []string {
	if files := f.revealed.Load(); files != nil {
		return *files
	}
	return nil
}

// masked returns a result without secrets. What the user typed stays as it is.
func (f *flow) masked(result Result) Result {
	result.Revealed = f.revealedFiles()
	if f.byUser || f.declined.Load() || result.Error == nil && f.action.ReturnsTypedText {
		return result
	}
	result.Data = secrets.MaskJSON(result.Data, f.mask)
	sent := string(result.Data)
	if result.Error != nil {
		result.Error = &Error{Code: result.Error.Code, Message: f.mask(result.Error.Message)}
		if !f.refusedMask.Load() {
			sent += result.Error.Message
		}
	}
	result.Masked = f.gate.root().options.Filter.HoldsMask(sent)
	return result
}

// maskValues masks the observations in place.
func (g *Gate) maskValues(all []Observed) []Observed {
	for i := range all {
		all[i].Value = secrets.MaskJSON(all[i].Value, g.Mask)
		all[i].Masked = g.root().options.Filter.HoldsMask(string(all[i].Value))
	}
	return all
}

// refuseMask keeps a mask from being taken for the value that it hides.
func (f *flow) refuseMask(params json.RawMessage) error {
	if f.byUser || f.action.TakesMasks || !f.gate.root().options.Filter.HoldsMask(string(params)) {
		return nil
	}
	f.refusedMask.Store(true)
	return errHoldsMask()
}

// holdsMask reports whether an intent would use a mask that its file does not have already.
func (g *Gate) holdsMask(intent Intent) bool {
	if change := intent.Change; change != nil {
		added := strings.Count(change.After, secrets.Placeholder) > strings.Count(change.Before, secrets.Placeholder)
		return added && g.root().options.Filter.HoldsMask(change.After)
	}
	return g.root().options.Filter.HoldsMask(string(intent.Params) + intent.Text)
}

func errHoldsMask() *Error {
	return failure(CodeInvalidParams, "Not run: the call holds %s, which stands for a secret and is not its value. "+
		"Use the variable or the file that holds the secret, or ask the user to do this step.", secrets.Placeholder)
}
