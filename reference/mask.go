package reference

import (
	"strings"

	"github.com/copane/copane/internal/safety/secrets"
)

func maskOf(source Source) func(string) string {
	if own, ok := source.(interface{ Mask(text string) string }); ok {
		return own.Mask
	}
	return secrets.Mask
}

// Mask is that of the [FilesOptions].
func (f *Files) Mask(text string) string {
	if f.options.Mask == nil {
		return secrets.Mask(text)
	}
	return f.options.Mask(text)
}

func (f *Files) maskFile(text string, env bool) string {
	if env {
		text = secrets.MaskEnv(text)
	}
	return f.Mask(text)
}

// maskField shows the filter a value beside its name, which may be all that tells of a secret.
func (f *Files) maskField(name string, content Content) Content {
	lead := name + ": "
	if !strings.HasPrefix(content.Text, `"`) {
		lead += `"`
	}
	masked, ok := strings.CutPrefix(f.Mask(lead+content.Text), lead)
	if !ok {
		masked = f.Mask(content.Text)
	}
	content.Text, content.Masked = masked, masked != content.Text
	return content
}
