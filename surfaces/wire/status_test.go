package wire

import (
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/surfaces"
)

const fadeStatus = `{"surfaceId":"lamp","observationId":"lamp:fade:status","value":%s}`

// progress returns the status of the newest job of "fade".
func (r *rig) progress() string {
	params := []byte(`{"surface":"lamp","observation":"lamp:fade:status"}`)
	return string(r.shelf.Do(r.t.Context(), surfaces.Request{Surface: runtimeID, Action: "read", Params: params}).Data)
}

func TestAStatusIsPutInWords(t *testing.T) {
	for status, want := range map[string]string{
		`{"status":"polling","dispatchResult":{"job":"j9"},"interim":true}`: "working",
		`{"stage":"rising","progress":40,"interim":true}`:                   "stage: rising · 40%",
		`{"done":3,"total":8,"message":"Copying"}`:                          "3 of 8 · Copying",
		`{"progress":0.5}`:                         "progress: 0.5",
		`{"status":"poll_error","error":"no net"}`: "poll_error · error: no net",
		`"half way"`:                               "half way",
		`[1]`:                                      "",
	} {
		same(t, status, progressOf([]byte(status)).Message, want)
	}
	has(t, progressOf([]byte(`{"message":"a\n\u001b[2Jb"}`)).Message, "!\n", "!\x1b")
}

func TestTheStatusOfAJobIsItsProgress(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.app(socketIOQuery)
		r.call(t.Context(), "fade")
		p.reply(p.one(eventRequest), `"success":true,"interim":true`)
		p.emit(eventUpdate, fadeStatus, `{"progress":40}`)
		has(t, r.progress(), "40%")
		pass(2 * statusInterval)
		p.none(eventRequest)
	})
	inRig(t, func(t *testing.T, r *rig) {
		p := r.quietApp(listsLamp)
		done := r.call(t.Context(), "fade")
		request := p.one(eventRequest)
		p.reply(request, `"success":true,"interim":true`)
		pass(statusInterval)
		p.reply(p.one(eventRequest, `"read"`, "lamp:fade:status"), `"success":true,"data":{"value":{"progress":70}}`)
		has(t, r.progress(), "70%")
		p.reply(request, `"success":true,"interim":false,"data":"dark"`)
		has(t, told((<-done).Final), `"dark" null`)
		pass(2 * statusInterval)
		p.none(eventRequest)
	})
}

func TestWorkThatGetsNoFinalResultIsSaidOnlyToHaveStarted(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p, began := r.app(socketIOQuery), time.Now()
		done := r.call(t.Context(), "fade")
		p.emit(eventUpdate, fadeStatus, `{"status":"dispatched","interim":false}`)
		p.reply(p.one(eventRequest), `"success":true,"interim":true,"data":"j9"`)
		final := <-(<-done).Final
		has(t, final.Summary+string(final.Data), "only started", "does not report how it ends", "j9")

		p.emit(eventRegister, "%s", strings.Replace(lamp, `"intervalMs":10`, `"subscribe":{"event":"faded"}`, 1))
		done = r.call(t.Context(), "fade")
		p.reply(p.one(eventRequest), `"success":true,"interim":true,"data":"j10"`)
		has(t, told(done), "does not report how it ends", "j10")
		same(t, "time waited", time.Since(began), 0)
	})
}

func TestAResultThatLacksSomethingSaysSo(t *testing.T) {
	for result, want := range map[string]string{
		`{"success":true,"settled":false,"data":1}`:                        "still busy",
		`{"success":true,"fit":{"data":{"bytes":900000}}}`:                 "of 900000 bytes, was too large",
		`{"success":true,"delivery":{"reason":"full","omitted":["data"]}}`: "left out the result's data: full",
		`{"success":false,"error":{"message":"No.","details":{"a":1}}}`:    `No. Details: {\"a\":1}`,
		`{}`: "a failure without a reason",
	} {
		data, err := outcomeOf(as[members]([]byte(result)), nil)
		has(t, string(encode([]any{data, err})), want)
	}
}
