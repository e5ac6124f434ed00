package attach

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/session"
)

const (
	// mediaCap is the most that is read of an image or PDF, which may shrink a lot.
	mediaCap = 32 << 20
	// textShrink is the most that decoding shrinks text: a CRLF in UTF-16 becomes one byte.
	textShrink = 4
	utf16BOM   = 2
)

// Limits bound what is sent, after scaling or extraction. Exactly at a limit passes.
type Limits struct {
	FileBytes, MessageBytes int64
	Count                   int
}

// Default leaves room in the 20 MB request that providers take, as base64 adds
// a third and every later request carries the attachment again.
var Default = Limits{FileBytes: 4 << 20, MessageBytes: 8 << 20, Count: 20}

// Admit says why next cannot join the attachments that a message holds, or nil.
func (l Limits) Admit(held []session.Attachment, next session.Attachment) error {
	total := sentBytes(next)
	for _, file := range held {
		total += sentBytes(file)
	}
	err := l.fits(next)
	switch {
	case len(held) >= l.Count:
		err = fmt.Errorf("a message holds at most %d; remove one, or raise attachments.count", l.Count)
	case err != nil:
	case slices.ContainsFunc(held, func(file session.Attachment) bool { return file.ID == next.ID }):
		err = errors.New("it is attached already")
	case total > l.MessageBytes:
		err = fmt.Errorf("the message would pass its limit of %s; remove a file, or raise attachments.message_mb", size(l.MessageBytes))
	default:
		return nil
	}
	return attachError(next.Name, err)
}

func (l Limits) fits(file session.Attachment) error {
	if sentBytes(file) > l.FileBytes {
		return tooLarge(l.FileBytes)
	}
	return nil
}

// load stops as soon as the input cannot shrink enough to fit.
func (l Limits) load(input io.Reader) ([]byte, error) {
	head, err := io.ReadAll(io.LimitReader(input, textfile.SniffLength))
	if err != nil || len(head) < textfile.SniffLength {
		return head, err
	}
	limit := min(l.FileBytes, math.MaxInt64/(2*textShrink))
	most, refusal := limit*textShrink+utf16BOM, tooLarge(limit)
	if mediaOf(head) != "" {
		most = max(mediaCap, limit)
		refusal = fmt.Errorf("at most %s of an image or PDF is read; attach a part, or raise attachments.file_mb above that", size(most))
	}
	rest, err := io.ReadAll(io.LimitReader(input, most+1-int64(len(head))))
	if err == nil && int64(len(head)+len(rest)) > most {
		return nil, refusal
	}
	return append(head, rest...), err
}

func tooLarge(limit int64) error {
	return fmt.Errorf("it is over the limit of %s for one file; attach a part, or raise attachments.file_mb", size(limit))
}

func sentBytes(file session.Attachment) int64 { return int64(len(file.Data) + len(file.Text)) }

func size(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }
