package wire

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/copane/copane/surfaces"
)

// attached is the file that a shelf has under any id. It takes three parts.
func attached(_ context.Context, id string) (surfaces.File, error) {
	data := bytes.Repeat([]byte("\x00\xff"+id), 2*maxChunk/len(id))
	return surfaces.File{Name: id + ".bin", MediaType: "application/x-test", Data: data}, nil
}

func TestAFileIsServedOnlyToTheConnectionWhoseOpenCallNamesIt(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p, other := r.bank(plainPath), r.dial(plainPath)
		fetches := func(p *peer, id, offset string, want ...string) {
			t.Helper()
			p.emit(eventAttachmentRequest, `{"attachmentId":%q,"offset":%s}`, id, offset)
			p.one(eventAttachmentData, want...)
		}
		const given, refused = `"ok":true`, `"ok":false`
		fetches(p, "scan-0001", "0", refused)
		done, _ := r.callBank(t.Context(), "file", `{"scan":"scan-0001"}`)
		request := p.one(eventRequest, `"params":{"scan":"scan-0001"}`)
		fetches(p, "scan-0001", "0", given, `"name":"scan-0001.bin"`, fmt.Sprintf(`"next":%d`, maxChunk))
		fetches(p, "scan-0002", "0", refused)
		fetches(other, "scan-0001", "0", refused)
		for _, offset := range []string{"-1", "0.5", `"0"`, "1e30", "99999999"} {
			fetches(p, "scan-0001", offset, refused, "the offset must be")
		}
		p.reply(request, `"success":true,"interim":true`)
		fetches(p, "scan-0001", fmt.Sprint(2*maxChunk), given, "!next")
		p.reply(request, `"success":true,"interim":false`)
		fetches(p, "scan-0001", "0", refused)
		<-(<-done).Final

		ctx, stop := context.WithCancel(t.Context())
		done, _ = r.callBank(ctx, "file", `{"scan":"scan-0001"}`)
		stop()
		<-done
		fetches(p, "scan-0001", "0", refused)
	})
}

func TestAGoApplicationConfirmsACallAndFetchesItsFile(t *testing.T) {
	for _, path := range []string{plainPath, socketIOPath} {
		s := newShelf()
		_, host := listen(t, "0", Options{Join: s.join})
		gate := surfaces.NewGate(surfaces.Options{
			Attachment: Attachment,
			Ask: func(context.Context, surfaces.Card) surfaces.Decision {
				return surfaces.Decision{Approve: true}
			},
		})
		describe := func(f surfaces.File) string {
			return fmt.Sprintf("%s %s %x", f.Name, f.MediaType, sha256.Sum256(f.Data))
		}
		mount(t, gate, surfaces.Surface{ID: "bank", Actions: []surfaces.Action{{
			ID: "file", Confirm: true, Input: json.RawMessage(`{"properties":{"scan":{"format":"oui-attachment"}}}`),
			Run: func(_ context.Context, call *surfaces.Call) (any, error) {
				return describe(call.Files("scan")[0]), nil
			},
		}}})
		connect(t, "ws://"+host+path, Options{Token: token, Gate: gate})
		s.await(t, func() bool { return len(s.Surfaces()) == 1 })
		params := json.RawMessage(`{"scan":"scan-0001"}`)
		result := s.Do(t.Context(), surfaces.Request{Surface: "bank", Action: "file", Params: params})
		want, _ := attached(t.Context(), "scan-0001")
		same(t, path, as[string](result.Data), describe(want))
	}
}
