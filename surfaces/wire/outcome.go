package wire

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/surfaces"
)

// startedOnly is the outcome of async work that gets no final result. The user's row says so too.
func startedOnly(t target, acknowledgment members, from *surfaces.Call) any {
	from.Summarize("only started: " + brief(t.id) + " does not report how it ends")
	const note = "The work was started, and the application does not report how it ends. Check before relying on it."
	return notedData{note, dataOf(acknowledgment)}
}

// outcomeOf turns a peer's result into what a handler returns.
func outcomeOf(result members, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	data := dataOf(result)
	if result.flag("success") {
		if string(result["settled"]) == "false" {
			data = notedData{"The application was still busy when it answered, so what it shows may yet change.", data}
		}
		return data, nil
	}
	fault := result.object("error")
	message := cmp.Or(fault.text("message"), result.text("error"), "It reported a failure without a reason.")
	if details := fault.value("details"); details != nil {
		message += " Details: " + string(details)
	}
	code := cmp.Or(brief(fault.text("code")), surfaces.CodeExecution)
	return data, &surfaces.Error{Code: code, Message: truncate.Shorten(message, maxMessage)}
}

// dataOf says so when the peer left the data out, as nothing would read as "no data".
func dataOf(result members) any {
	if data := result.value("data"); data != nil {
		return data
	}
	if size := result.object("fit").object("data").number("bytes"); size > 0 {
		return fmt.Sprintf("The result, of %.0f bytes, was too large to send. Ask for less.", size)
	}
	if delivery := result.object("delivery"); slices.Contains(as[[]string](delivery["omitted"]), "data") {
		return "The application left out the result's data: " + brief(delivery.text("reason"))
	}
	return nil
}

// A notedData is data that would mislead without its note.
type notedData struct {
	Note string `json:"note"`
	Data any    `json:"data,omitempty"`
}
