package surfaces

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"path"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/surfaces/internal/oui"
)

// attachments swaps the ids in the params for files, by param.
func (f *flow) attachments(ctx context.Context, params *oui.Object) (map[string][]File, error) {
	s, err := f.action.schema()
	if err != nil {
		return nil, err
	}
	if paths := oui.MisplacedAttachments(s.tree); len(paths) > 0 {
		return nil, failure(CodeAttachmentInputUnsupported,
			"%s cannot be used: it declares an attachment at %s, but only a top-level param or a list of them can be one.",
			f.action.ID, strings.Join(paths, ", "))
	}
	files := map[string][]File{}
	r := resolver{fetch: f.gate.root().options.Attachment, seen: map[string]File{}}
	for _, input := range oui.AttachmentInputs(s.tree) {
		ids := params.List(input.Param)
		if ids == nil {
			ids = []oui.Value{params.Get(input.Param)}
		}
		if !slices.ContainsFunc(ids, func(id oui.Value) bool { _, ok := id.(string); return ok }) {
			continue
		}
		if r.fetch == nil {
			return nil, failure(CodeAttachmentsUnsupported, "%s takes an attachment, and none can be given here.", f.action.ID)
		}
		if files[input.Param], err = r.all(ctx, input, ids); err != nil {
			return nil, coded(ctx, fmt.Errorf("%s: %s", input.Param, err.Error()), CodeAttachmentUnavailable)
		}
	}
	return files, nil
}

// A resolver fetches each id of one call once.
type resolver struct {
	fetch func(ctx context.Context, id string) (File, error)
	seen  map[string]File
}

func (r resolver) all(ctx context.Context, input oui.AttachmentInput, ids []oui.Value) ([]File, error) {
	if len(ids) > oui.MaxAttachments {
		return nil, fmt.Errorf("%d attachments are more than the %d that one call takes", len(ids), oui.MaxAttachments)
	}
	files := make([]File, len(ids))
	for i, id := range ids {
		if !oui.IsAttachmentID(id) {
			return nil, errors.New(oui.Clip(string(oui.Encode(id)), 80) + " is not an attachment id; use the id given with the attached file")
		}
		var err error
		if files[i], err = r.one(ctx, input, id.(string)); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (r resolver) one(ctx context.Context, input oui.AttachmentInput, id string) (File, error) {
	file, ok := r.seen[id]
	if !ok {
		var err error
		if file, err = r.fetch(ctx, id); err != nil {
			return File{}, fmt.Errorf("the attachment %s is not available: %w", id, err)
		}
		r.seen[id] = file
	}
	if named := typeByName(file); named != "" && !input.Accepts(file.MediaType) && input.Accepts(named) {
		file.MediaType = named
	}
	if !input.Accepts(file.MediaType) {
		return File{}, fmt.Errorf("the attachment %s has the type %q, and this takes %s", id, file.MediaType, strings.Join(input.MediaTypes, " or "))
	}
	if input.AsText {
		text, encoding := textfile.Decode(file.Data)
		if encoding == textfile.Binary {
			return File{}, fmt.Errorf("the attachment %s is not text", id)
		}
		file.Data = []byte(text)
	}
	return file, nil
}

// typeByName returns the type that a file's name gives it, where its bytes say
// only that it is text, an archive or data: CSV, JSON and .docx have no mark of their own.
func typeByName(file File) string {
	switch file.MediaType {
	case "text/plain", "application/zip", "application/octet-stream":
		extension := strings.ToLower(path.Ext(file.Name))
		if extension == ".md" { // Go's own table lacks it
			return "text/markdown"
		}
		kind, _, _ := strings.Cut(mime.TypeByExtension(extension), ";")
		return kind
	}
	return ""
}
