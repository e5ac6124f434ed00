package changes

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/surfaces"
)

// edited returns the file's text with an edit made. An agent edits the text as
// it was shown, so an edit can hold masks, and finds nothing behind one.
func (c *Changes) edited(call *surfaces.Call, b *baseFile, p editParams) (string, error) {
	if call.ByUser || call.Revised {
		return b.replace(p)
	}
	text := b.doc.text()
	views := c.ws.Secrets.Views(b.path.Abs, text)
	old, replacement := b.clean(p.Old), b.clean(p.New)
	if !c.holdsMask(views, old+"\n"+replacement) {
		knowsSecret := b.guarded || strings.Contains(text, old) && !strings.Contains(views[0].Text, old)
		if knowsSecret || !views[0].HasSecrets() {
			return b.replace(p)
		}
	}
	return firstThatFits(views, func(view secrets.View) (string, error) {
		shown := *b
		shown.doc.lines = diff.Lines(view.Text)
		if _, err := shown.replace(p); err != nil {
			return "", err
		}
		if old == "" { // the file is new or empty
			return maskKept(view.Restore(replacement))
		}
		return maskKept(view.Replace(old, replacement))
	})
}

// unmasked returns the content of a whole-file write with the file's own secrets in place of its masks.
func (c *Changes) unmasked(call *surfaces.Call, b *baseFile, content string) (string, error) {
	if call.ByUser || !strings.Contains(content, secrets.Placeholder) {
		return content, nil
	}
	views := c.ws.Secrets.Views(b.path.Abs, b.doc.text())
	if !c.holdsMask(views, content) {
		return content, nil
	}
	return firstThatFits(views, func(view secrets.View) (string, error) { return maskKept(view.Restore(content)) })
}

// holdsMask also asks the file, as an outside caller may have been given its masks by an earlier run.
func (c *Changes) holdsMask(views []secrets.View, text string) bool {
	return strings.Contains(text, secrets.Placeholder) && (views[len(views)-1].HasSecrets() || c.ws.Secrets.HoldsMask(text))
}

func firstThatFits(views []secrets.View, try func(secrets.View) (string, error)) (_ string, first error) {
	for _, view := range views {
		text, err := try(view)
		if err == nil {
			return text, nil
		}
		first = cmp.Or(first, err)
	}
	return "", first
}

func maskKept(text string, err error) (string, error) {
	if err != nil {
		return "", fmt.Errorf("%w, and a mask is never written. Use edit_file on the lines around it, "+
			"or ask the user to put the value in", err)
	}
	return text, nil
}
