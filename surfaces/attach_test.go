package surfaces

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func attachRig(t *testing.T, options Options) *rig {
	names := func(_ context.Context, call *Call) (any, error) {
		var got []string
		for _, param := range []string{"pictures", "text"} {
			for _, file := range call.Files(param) {
				got = append(got, string(file.Data))
			}
		}
		return strings.Join(got, " "), nil
	}
	return newRig(t, options, Action{ID: "take", Run: names, Input: json.RawMessage(`{"properties":{
		"pictures":{"type":"array","items":{"type":"string","format":"oui-attachment","x-oui-attachment":{"mediaTypes":["image/*"]}}},
		"text":{"type":"string","format":"oui-attachment","x-oui-attachment":{"as":"text"}}}}`)},
		Action{ID: "deep", Run: names, Input: json.RawMessage(`{"properties":{"a":{"properties":{"b":{"format":"oui-attachment"}}}}}`)},
		Action{ID: "send", Run: names, Confirm: true, Input: json.RawMessage(`{"properties":{"text":{"format":"oui-attachment"}}}`)})
}

func TestAttachments(t *testing.T) {
	fetched := 0
	files := map[string]File{
		"picture-1":  {MediaType: "image/png", Data: []byte("one")},
		"picture-2":  {MediaType: "image/gif", Data: []byte("two")},
		"utf16-text": {MediaType: "text/plain", Data: []byte("\xff\xfeh\x00i\x00")},
		"some-bytes": {Data: []byte("\x00\x01\x02\x00\x00")},
	}
	r := attachRig(t, Options{Attachment: func(_ context.Context, id string) (File, error) {
		fetched++
		if file, ok := files[id]; ok {
			return file, nil
		}
		return File{}, errors.New("not in this conversation")
	}})
	wantError(t, r.call("send", `{"text":"picture-1"}`), CodeApprovalRequired)
	wantData(t, r.call("take", `{"pictures":["picture-2","picture-1","picture-2"],"text":"utf16-text"}`), `"two one two hi"`)
	if fetched != 3 {
		t.Errorf("fetched %d files, want each approved one once", fetched)
	}
	for params, want := range map[string]string{
		`{"text":"../notes.txt"}`:     `text: "../notes.txt" is not an attachment id`,
		`{"text":"unknown-id"}`:       "not in this conversation",
		`{"text":"some-bytes"}`:       "is not text",
		`{"pictures":["utf16-text"]}`: "pictures: the attachment utf16-text has the type",
		`{"pictures":["some-bytes"]}`: "takes image/*",
		`{"pictures":[` + strings.Repeat(`"picture-1",`, 20) + `"picture-1"]}`: "more than the 20",
	} {
		wantError(t, r.call("take", params), CodeAttachmentUnavailable, want)
	}
	wantError(t, r.call("deep", `{}`), CodeAttachmentInputUnsupported, "a.b")
}

func TestAFileWhoseBytesDoNotTellItsTypeIsKnownByItsName(t *testing.T) {
	files := map[string]File{
		"sheet-csv": {Name: "Sheet.CSV", MediaType: "text/plain"},
		"notes-md1": {Name: "notes.md", MediaType: "text/plain"},
		"notes-txt": {Name: "notes.txt", MediaType: "text/plain"},
		"misnamed1": {Name: "photo.csv", MediaType: "image/png"},
	}
	fetch := func(_ context.Context, id string) (File, error) { return files[id], nil }
	r := newRig(t, Options{Attachment: fetch}, Action{
		ID: "take", Run: func(_ context.Context, call *Call) (any, error) { return call.Files("file")[0].MediaType, nil },
		Input: json.RawMessage(`{"properties":{"file":{"format":"oui-attachment",
			"x-oui-attachment":{"mediaTypes":["text/csv","text/markdown"]}}}}`),
	})
	wantData(t, r.call("take", `{"file":"sheet-csv"}`), `"text/csv"`)
	wantData(t, r.call("take", `{"file":"notes-md1"}`), `"text/markdown"`)
	wantError(t, r.call("take", `{"file":"notes-txt"}`), CodeAttachmentUnavailable, "text/plain")
	wantError(t, r.call("take", `{"file":"misnamed1"}`), CodeAttachmentUnavailable, "image/png")
}

func TestWithoutAResolverOnlyCallsThatNameNoAttachmentRun(t *testing.T) {
	r := attachRig(t, Options{})
	wantData(t, r.call("take", `{"pictures":[]}`), `""`)
	wantError(t, r.call("take", `{"text":"utf16-text"}`), CodeAttachmentsUnsupported)
}
