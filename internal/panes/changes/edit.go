package changes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/units"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// maxResultDiff bounds the diff that tells the model what a review let through.
const maxResultDiff = 16000

type editParams struct {
	Path string `json:"path"`
	Old  string `json:"old"`
	New  string `json:"new"`
	All  bool   `json:"all,omitempty"`
}

type writeParams struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// baseFile is the file as it was read when a change was proposed.
type baseFile struct {
	name    string // as the caller gave it
	path    workspace.Path
	guarded bool
	entry   *entry
	doc     document
	err     error // why it cannot be edited
	merged  bool  // the proposal keeps changes that the model has not seen
}

// baseFileFor reads the file for a call. A revised call gets the file that the
// user reviewed, so that what was saved meanwhile is merged and not overwritten.
func (c *Changes) baseFileFor(call *surfaces.Call, name string, params any) (*baseFile, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.revised) > 0 && call.Revised {
		key, _ := json.Marshal(params)
		if b := c.revised[string(key)]; b != nil {
			delete(c.revised, string(key))
			return b, nil
		}
	}
	if !call.ByUser && c.ws.Secrets.HoldsMask(name) {
		return nil, fmt.Errorf("the path holds %s, which stands for a secret and is not its value", secrets.Placeholder)
	}
	path, err := c.ws.Resolve(name)
	if err != nil {
		return nil, err
	}
	b := &baseFile{name: name, path: path, guarded: c.ws.Guarded(path) && !call.ByUser}
	if strings.HasSuffix(name, "/") {
		b.err = errors.New("the path names a folder; add the file's name")
	} else {
		b.entry, b.doc, b.err = readText(path.Abs)
	}
	return b, nil
}

// readFile returns the file at abs if it may be written, or nil if there is none.
func readFile(abs string) (*entry, error) {
	e, err := readEntry(abs)
	switch {
	case err != nil || e == nil:
		return nil, err
	case e.Mode.IsDir():
		return nil, errors.New("it is a folder")
	case !e.Mode.IsRegular():
		return nil, errRelinked
	}
	if err := e.writable(abs); err != nil {
		return nil, fmt.Errorf("%w; ask the user to make it writable", err)
	}
	return e, nil
}

func readText(abs string) (*entry, document, error) {
	e, err := readFile(abs)
	if e == nil {
		return nil, document{encoding: textfile.UTF8}, err
	}
	doc := decode(e.Data)
	switch {
	case doc.encoding == textfile.Binary:
		err = errors.New("it is a binary file; to replace it, delete it first")
	case doc.long:
		err = fmt.Errorf("it has %w", errManyLines)
	case doc.opaque:
		err = fmt.Errorf("it holds bytes that are not valid %s, which saving would alter; use a command instead", doc.encoding)
	}
	return e, doc, err
}

// clean removes a BOM and CRLFs from the model's text, where the file's encoding and line endings supply them.
func (b *baseFile) clean(text string) string {
	if b.entry != nil && b.doc.encoding != textfile.UTF8 && b.doc.encoding != textfile.UTF8Stray {
		text = strings.TrimPrefix(text, "\uFEFF")
	}
	if b.entry == nil || !strings.Contains(b.doc.text(), "\n") {
		return text // a file with no line ending yet takes the model's
	}
	return textfile.CRLFToLF(text)
}

func (c *Changes) planEdit(_ context.Context, call *surfaces.Call, p editParams) (surfaces.Plan, error) {
	b, err := c.baseFileFor(call, p.Path, p)
	if err != nil {
		return surfaces.Plan{}, err
	}
	var after string
	if err = b.err; err == nil {
		after, err = c.edited(call, b, p)
	}
	return c.propose(b, after, err, func(text string) any {
		old, replacement := uniqueSpan(b.doc.text(), text)
		return editParams{Path: p.Path, Old: old, New: replacement}
	})
}

func (c *Changes) planWrite(ctx context.Context, call *surfaces.Call, p writeParams) (surfaces.Plan, error) {
	b, err := c.baseFileFor(call, p.Path, p)
	if err != nil {
		return surfaces.Plan{}, err
	}
	if err = b.err; err == nil && call.ByUser && b.entry != nil {
		err = errExists // the user sees no diff first, and could not undo it
	}
	after := b.clean(p.Content)
	if err == nil && !call.Revised { // a revision is the user's own text
		if after, err = c.unmasked(call, b, after); err == nil {
			after, err = c.keepUnseen(ctx, b, after)
		}
	}
	return c.propose(b, after, err, func(text string) any { return writeParams{Path: p.Path, Content: text} })
}

// propose returns the plan that sets a file's text to after, or that fails with err.
func (c *Changes) propose(b *baseFile, after string, err error, paramsFor func(text string) any) (surfaces.Plan, error) {
	proposal := surfaces.Proposal{Summary: b.path.Name, Needs: []surfaces.Need{needs(surfaces.AccessWrite, b.path)}}
	if b.guarded && (b.entry != nil || b.err != nil) {
		proposal.Needs = append(proposal.Needs, needs(surfaces.AccessRead, b.path))
	}
	before := b.doc.text()
	if err == nil && b.entry != nil && after == before {
		err = errors.New("it already has exactly that text")
	}
	if err == nil {
		_, err = encodeText(b.doc, after)
	}
	if err != nil {
		return failPlan(b.guarded, proposal, cannot("change", b.path, err))
	}
	proposal.Change = &surfaces.Change{Path: b.path.Name, Before: before, After: after}
	hasCRLF := strings.Contains(after, "\r\n") && !strings.Contains(before, "\n")
	if hasCRLF {
		proposal.Change.After = textfile.CRLFToLF(after)
	}
	if !b.guarded {
		proposal.Summary += " " + diff.Compare(before, proposal.Change.After).Counts()
	}
	return surfaces.Plan{
		Proposal: proposal,
		Run:      func(ctx context.Context, call *surfaces.Call) (any, error) { return c.runEdit(ctx, call, b, after) },
		Revise: func(text string) (json.RawMessage, error) {
			if hasCRLF {
				text = strings.ReplaceAll(textfile.CRLFToLF(text), "\n", "\r\n")
			}
			params, err := json.Marshal(paramsFor(strings.ToValidUTF8(text, "\uFFFD")))
			c.mu.Lock()
			defer c.mu.Unlock()
			c.revised[string(params)] = b
			return params, err
		},
	}, nil
}

func cannot(verb string, path workspace.Path, err error) error {
	return fmt.Errorf("cannot %s %s: %w", verb, path.Name, err)
}

func encodeText(doc document, text string) ([]byte, error) {
	if hasManyLines(text) {
		return nil, fmt.Errorf("it would have %w", errManyLines)
	}
	data, err := doc.withText(text).encode()
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; write it as an escape, or ask the user to convert the file to UTF-8", err)
	case len(data) > maxSize:
		return nil, fmt.Errorf("it would be larger than the limit of %s", size(maxSize))
	}
	return data, nil
}

func (c *Changes) runEdit(ctx context.Context, call *surfaces.Call, b *baseFile, after string) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, doc, text, err := c.rebase(b, after)
	var data []byte
	if err == nil {
		data, err = encodeText(doc, text)
	}
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		err = c.write(call, b.path, now, data, false)
	}
	if err != nil {
		return nil, cannot("change", b.path, err)
	}
	applied := diff.Compare(doc.text(), textfile.CRLFToLF(text))
	call.Summarize(b.path.Name + " " + applied.Counts())
	return editResult(b.path.Name, applied, now == nil, b.merged || !now.equal(b.entry), call.Revised), nil
}

// rebase reads the file again at the moment of writing, and returns it with
// the text that holds both the proposal and whatever was saved meanwhile.
func (c *Changes) rebase(b *baseFile, after string) (now *entry, doc document, text string, err error) {
	if path, err := c.ws.Resolve(b.name); err != nil || path.Abs != b.path.Abs {
		return nil, doc, "", errRelinked
	}
	now, doc, err = readText(b.path.Abs)
	switch {
	case err != nil || now.equal(b.entry):
		return now, doc, after, err
	case now == nil:
		return nil, doc, "", errors.New("it was deleted while this edit waited, so nothing was written; ask the user if it should come back")
	case b.entry == nil:
		return nil, doc, "", errors.New("it was created while this edit waited, so nothing was written; read it and edit again")
	}
	text, clashes := diff.Merge(b.doc.text(), doc.text(), after)
	if len(clashes) > 0 {
		err = fmt.Errorf("the user changed %s while this edit waited. Their change was kept and nothing was written; read the file and edit again", places(clashes))
	}
	return now, doc, text, err
}

func editResult(name string, applied *diff.Diff, created, merged, revised bool) string {
	spans := changedLines(applied)
	result, from := fmt.Sprintf("Edited %s at %s (%s).", name, places(spans), applied.Counts()), name
	switch {
	case created:
		result, from = fmt.Sprintf("Created %s (%s).", name, units.Plural(applied.Added, "line")), ""
	case len(spans) == 0:
		return "The user made the same change to " + name + " while this edit waited."
	}
	if merged {
		result += " Other lines have changed since you saw them. " +
			"Those changes were kept, so read the file before relying on the rest of it."
	}
	if !revised {
		return result
	}
	patch := cutPatch(applied.Unified(from, name), maxResultDiff)
	return result + " The user revised your edit. Exactly this was applied:\n" + patch
}

func cutPatch(patch string, limit int) string {
	if len(patch) <= limit {
		return patch
	}
	return patch[:strings.LastIndexByte(patch[:limit], '\n')+1] + "[cut: read the file for the rest]\n"
}

// places names the first few of some spans of lines.
func places(spans []diff.Span) string {
	const most = 8
	var names []string
	for _, s := range spans[:min(len(spans), most)] {
		names = append(names, s.Place())
	}
	if len(spans) > most {
		names = append(names, fmt.Sprintf("and %d more", len(spans)-most))
	}
	return strings.Join(names, ", ")
}
