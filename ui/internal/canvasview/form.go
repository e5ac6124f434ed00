package canvasview

import (
	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/ui/internal/pane"
)

// NewForms returns the view of the form that waits. Its buttons answer whoever asked, and send no turn.
func NewForms(host pane.Host, forms *canvas.Forms) *View {
	v := New(host, forms.Canvas, nil)
	v.answer = func(w *canvas.Widget, button *widgetset.Node) {
		if faulty, err := forms.Answer(w, button); err != nil {
			v.focusNode(w, faulty)
			host.Fail(err)
		}
	}
	return v
}
