package provider

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/session"
)

const typePDF = "application/pdf"

func isImage(f session.Attachment) bool {
	return len(f.Data) > 0 && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, f.MediaType)
}

func isPDF(f session.Attachment) bool { return len(f.Data) > 0 && f.MediaType == typePDF }

func dataURL(f session.Attachment) string {
	return "data:" + f.MediaType + ";base64," + base64.StdEncoding.EncodeToString(f.Data)
}

// fitFiles leaves Data only on the files that travel as bytes. Each of the
// others has its Text, or a Note and a warning that say why it has none.
func (a *attempt) fitFiles(m session.Message) session.Message {
	m.Attachments = slices.Clone(m.Attachments)
	for i, f := range m.Attachments {
		key := fmt.Sprint(f.ID, f.Name, m.Time.UnixNano()) // a file that is attached again is tried again
		switch why := a.whyUnsendable(f, key); {
		case why == "" && isImage(f):
			a.images = append(a.images, key)
		case why == "":
			a.pdfs = append(a.pdfs, key)
			f.Text, f.Note = "", "" // the note is about the text
		case f.Text != "" || len(f.Data)+len(f.Original) == 0:
			f.Data = nil
		default:
			a.warn(key, "%s was given only the name of %s. %s", a.modelName(), termtext.Line(f.Name), termtext.Line(why))
			f.Data, f.Note = nil, "Its content is not included, so do not guess at it. "+why
		}
		f.Original = nil
		m.Attachments[i] = f
	}
	return m
}

// whyUnsendable returns why a file cannot be sent as bytes, or "".
func (a *attempt) whyUnsendable(f session.Attachment, key string) string {
	switch {
	case a.refused[key]:
		return "The server refused a request that held this file."
	case isImage(f) && a.has(noImages):
		return "This model cannot see images."
	case isPDF(f) && !a.takesPDF(f):
		return "This model takes no PDFs, and no text could be extracted."
	case isImage(f), isPDF(f):
		return ""
	}
	return cmp.Or(f.Note, "This type of file cannot be sent to a model.")
}

func (a *attempt) takesPDF(f session.Attachment) bool {
	switch {
	case a.has(noPDFs | noImages), a.wire.name == wireOllama: // pages are read as images
		return false
	case a.Provider == wireAnthropic: // llama.cpp and Ollama silently skip a document
		return a.isAt(hostAnthropic) || mentions(a.Model, "claude")
	}
	return a.wire.name == wireResponses || a.isAt(hostOpenAI) || f.Text == ""
}

// checkVision asks whether the model takes images before the first one is sent, as Ollama silently drops them.
func (r *runner) checkVision(ctx context.Context, messages []session.Message) {
	hasImage := func(m session.Message) bool { return slices.ContainsFunc(m.Attachments, isImage) }
	if r.askedVision.Load() || r.Vision != nil || !slices.ContainsFunc(messages, hasImage) {
		return
	}
	var shown struct{ Capabilities []string }
	question := jsonfmt.Raw(map[string]string{"model": r.Model})
	answered := r.lookUp(ctx, r.nativeURL("api/show"), question, &shown)
	noVision := r.catalogDeniesVision(ctx)
	r.learnedMu.Lock()
	defer r.learnedMu.Unlock()
	r.askedVision.Store(answered)
	if noVision || len(shown.Capabilities) > 0 && !slices.Contains(shown.Capabilities, "vision") {
		r.learned.flags |= noImages
	}
}

// catalogDeniesVision reports whether the catalog says that the model takes no images, and the server does not deny it.
func (c *client) catalogDeniesVision(ctx context.Context) bool {
	if !c.published().NoVision {
		return false
	}
	var list struct{ Data []listing }
	c.lookUp(ctx, c.listURL(), nil, &list)
	for _, model := range list.Data {
		if model.ID == c.Model {
			return !slices.Contains(model.Architecture.Inputs, "image")
		}
	}
	return true
}
