package attach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/session"
)

const pdfTimeout = 20 * time.Second

var (
	errLocked  = errors.New("it is encrypted; attach a copy without the password")
	errDamaged = errors.New("it is damaged or cut short")
)

// fromPDF offers a provider both the bytes and the text. The bytes are held
// back where a provider would refuse them, as that would fail every later turn.
func (r Reader) fromPDF(ctx context.Context, data []byte) (session.Attachment, error) {
	limit := r.Limits.FileBytes
	text, err := extract(ctx, data, limit)
	if ctx.Err() != nil {
		return session.Attachment{}, ctx.Err()
	}
	if int64(len(text)) > limit {
		return session.Attachment{}, tooLarge(limit)
	}
	text = tidyPages(text)
	file := session.Attachment{MediaType: typePDF, Text: r.Secrets.Mask(text)}
	switch {
	case file.Text != text:
		file.MediaType, file.Note, file.Masked = typeText, "Only the text of this PDF is attached. "+maskedNote, true
	case errors.Is(err, errLocked), errors.Is(err, errDamaged):
		file.Original, file.Note = data, fmt.Sprintf("The model cannot read this PDF, only save it by its id: %v.", err)
	case err != nil:
		file.Data, file.Note = data, fmt.Sprintf("Only a model that takes PDFs can read this one. No text was extracted: %v.", err)
	case text == "":
		file.Data, file.Note = data, "This PDF has no text layer, as in a scan. Only a model that takes PDFs can read it."
	case int64(len(data)+len(text)) > limit:
		file.Original, file.Note = data, "Only the extracted text is sent, as the whole PDF is over attachments.file_mb."
	default:
		file.Data, file.Note = data, "Text extracted, for a model that takes no PDFs."
	}
	return file, nil
}

// extract returns the text with a form feed after each page. It stops soon after limit bytes.
func extract(ctx context.Context, data []byte, limit int64) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, pdfTimeout)
	defer cancel()
	cmd, explain := proc.Command(ctx, "pdftotext", "-layout", "-enc", "UTF-8", "-eol", "unix", "-", "-"), popplerFailure
	if cmd.Err != nil {
		self, err := os.Executable()
		if err != nil {
			return "", errNoReader
		}
		cmd, explain = proc.Command(ctx, self, readerArgument), builtInFailure
	}
	stderr := proc.Tail{Limit: 4 << 10} // a damaged PDF can cause a line for each byte
	cmd.Stdin, cmd.Stderr = bytes.NewReader(data), &stderr
	switch text, err := proc.Output(cmd, limit); {
	case err == nil, cmd.Process == nil:
		return string(text), err
	case ctx.Err() != nil:
		return "", fmt.Errorf("reading it took over %v", pdfTimeout)
	}
	return "", explain(cmd.ProcessState.ExitCode(), stderr.String())
}

func popplerFailure(status int, stderr string) error {
	const cannotOpen = 1
	switch {
	case strings.Contains(stderr, "Incorrect password"):
		return errLocked
	case status == cannotOpen:
		return errDamaged
	}
	return fmt.Errorf("pdftotext ended with status %d", status)
}

// tidyPages numbers the pages, if there are several, and leaves out blank ones.
func tidyPages(text string) string {
	pages := strings.Split(strings.TrimSuffix(strings.ToValidUTF8(text, "\uFFFD"), "\f"), "\f")
	var kept []string
	for i, page := range pages {
		page = strings.TrimLeft(strings.TrimRight(page, blanks), "\n")
		if page == "" {
			continue
		}
		if len(pages) > 1 {
			page = fmt.Sprintf("[Page %d]\n%s", i+1, page)
		}
		kept = append(kept, page+"\n")
	}
	return strings.Join(kept, "\n")
}
