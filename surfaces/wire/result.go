package wire

import (
	"encoding/json"
	"time"

	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/surfaces/internal/oui"
)

// An outcome is the part of a result that stays the same when it is sent again.
type outcome struct {
	data    json.RawMessage
	err     *surfaces.Error
	note    string
	interim *bool
	took    *int64
	expired bool // its data is no longer kept
}

type result struct {
	RequestID    string          `json:"requestId"`
	Success      bool            `json:"success"`
	Data         json.RawMessage `json:"data,omitempty"`
	Error        *surfaces.Error `json:"error,omitempty"`
	Note         string          `json:"x-note,omitempty"`
	Interim      *bool           `json:"interim,omitempty"`
	DurationMs   *int64          `json:"durationMs,omitempty"`
	Settled      bool            `json:"settled,omitempty"`
	Timestamp    int64           `json:"timestamp"`
	SurfacesHash string          `json:"surfacesHash"`
	Surfaces     json.RawMessage `json:"surfaces,omitempty"`
	Observations json.RawMessage `json:"observations,omitempty"`
	Fit          fit             `json:"fit,omitzero"`
	Delivery     *delivery       `json:"delivery,omitempty"`
}

type fit struct {
	Observations []oui.Cut `json:"observations,omitempty"`
	Data         *dataFit  `json:"data,omitempty"`
}

type dataFit struct {
	Bytes int `json:"bytes"`
	Limit int `json:"limit"`
}

type delivery struct {
	Trimmed bool     `json:"trimmed"`
	Reason  string   `json:"reason"`
	Omitted []string `json:"omitted"`
}

// answer sends an outcome with the surfaces' present state, less its first
// trims parts. Each time that the peer refuses it, one more part is left out.
func (l *link) answer(e *entry, o outcome, trims int, reason string) {
	retry := func(reason string) {
		if trims < len(trimmable()) {
			l.answer(e, o, trims+1, reason)
		}
	}
	l.announceMu.Lock()
	l.announceLocked()
	r := resultOf(e, o, l.announced)
	r.trim(trims, reason)
	err := l.emit(eventResult, r, func(ack members) {
		if reason := refusal(ack); reason != "" {
			retry(reason)
		} else if ack.flag("ok") {
			l.side.requestLog.acknowledge(e)
		}
	})
	l.announceMu.Unlock()
	if err != nil {
		retry(err.Error())
	}
}

func resultOf(e *entry, o outcome, now state) result {
	r := result{
		RequestID: e.id, Success: o.err == nil, Data: o.data, Note: truncate.Shorten(o.note, maxMessage), Interim: o.interim,
		DurationMs: o.took, Settled: o.took != nil, Timestamp: time.Now().UnixMilli(),
	}
	if o.err != nil {
		r.Error = &surfaces.Error{Code: o.err.Code, Message: truncate.Shorten(o.err.Message, maxMessage)}
	}
	if o.expired {
		r.Delivery = &delivery{true, "the data of this repeated request is no longer kept", []string{"data"}}
	}
	manifests := []oui.Value{}
	for _, m := range now.manifests {
		tree, _ := oui.Parse(m.text) // encode made it
		manifests = append(manifests, tree)
	}
	r.SurfacesHash = oui.SurfacesHash(manifests)
	if e.brief {
		return r
	}
	if r.SurfacesHash != e.known {
		r.Surfaces = oui.Encode(manifests)
	}
	r.fit(now.values)
	return r
}

// fit adds the observations, and brings them and the data within the budget.
func (r *result) fit(values []surfaces.Observed) {
	bare := *r
	bare.Data = nil
	if len(bare.Surfaces) >= resultBudget {
		bare.Surfaces = nil
	}
	room := resultBudget - len(encode(bare))
	if limit := max(0, room-observationFloor); len(r.Data) > limit {
		r.Fit.Data, r.Data = &dataFit{len(r.Data), limit}, nil
	}
	all, cuts := oui.Fit(bySurface(values), max(0, room-len(r.Data)))
	r.Observations = oui.Encode(all)
	if len(cuts) > 0 {
		r.Fit.Observations = cuts
	}
}

// trimmable is what a refused result goes without, in order.
func trimmable() []string { return []string{"surfaces", "observations", "data"} }

func (r *result) trim(parts int, reason string) {
	for _, part := range []*json.RawMessage{&r.Surfaces, &r.Observations, &r.Data}[:parts] {
		*part, r.Delivery = nil, &delivery{true, reason, trimmable()[:parts]}
	}
}
