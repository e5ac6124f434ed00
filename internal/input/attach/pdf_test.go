package attach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func pdfOf(objects ...string) []byte {
	out, table := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(out))
		out += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(nil, "%s%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", out, table, len(objects)+1, len(out))
}

func document(pages ...string) []byte {
	objects, kids := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}, ""
	for _, text := range pages {
		content := "BT /F 12 Tf 14 TL 72 720 Td (" + strings.ReplaceAll(text, "\n", ") Tj T* (") + ") Tj ET"
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(pages))
	return pdfOf(objects...)
}

// withForm is a page whose middle line is in a form with a font of its own.
func withForm() []byte {
	stream := func(keys, content string) string {
		return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", keys, len(content), content)
	}
	return pdfOf("<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[4 0 R]/Count 1>>",
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>/XObject<</X 6 0 R>>>>/Contents 5 0 R>>",
		stream("", "BT /F 12 Tf 72 720 Td (Total) Tj ET /X Do BT /F 12 Tf 72 692 Td (pears) Tj ET"),
		stream("/Type/XObject/Subtype/Form/BBox[0 0 612 792]/Resources<</Font<</G 3 0 R>>>>",
			"BT /G 12 Tf 72 706 Td (42) Tj ET"))
}

func TestPDFWithPdftotext(t *testing.T) {
	if _, err := exec.LookPath("pdftotext"); err != nil {
		t.Skip(err)
	}
	checkPDFs(t)
}

func TestPDFWithTheBuiltInReader(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	checkPDFs(t)
}

func checkPDFs(t *testing.T) {
	report := document("Total due\nis 42", "", "The end")
	const text = "[Page 1]\nTotal due\nis 42\n\n[Page 3]\nThe end\n"
	for _, c := range []struct {
		name       string
		data       []byte
		limit      int64
		text, note string
		sent, kept bool
	}{
		{"plain", report, 1 << 20, text, "Text extracted", true, false},
		{"form", withForm(), 1 << 20, "Total\n42\npears\n", "Text extracted", true, false},
		{"heavy", report, 200, text, "Only the extracted text", false, true},
		{"scan", document(""), 1 << 20, "", "no text layer", true, false},
		{"encrypted", must(os.ReadFile("testdata/locked.pdf")), 1 << 20, "", "encrypted", false, true},
		{"cut", report[:len(report)/2], 1 << 20, "", "cut short", false, true},
		{
			"key", document("-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----"), 1 << 20,
			"-----BEGIN PRIVATE KEY-----\n[masked]\n-----END PRIVATE KEY-----\n", "masked", false, false,
		},
	} {
		file := attached(t, Reader{Limits: Limits{FileBytes: c.limit}}, c.name, c.data)
		if file.Text != c.text || !strings.Contains(file.Note, c.note) ||
			bytes.Equal(file.Data, c.data) != c.sent || bytes.Equal(file.Original, c.data) != c.kept {
			t.Errorf("%s: text %q, note %q, %d bytes sent and %d kept", c.name, file.Text, file.Note, len(file.Data), len(file.Original))
		}
	}
	_, err := Reader{Limits: Limits{FileBytes: 10}}.Stream(t.Context(), "long.pdf", bytes.NewReader(report))
	wantError(t, err, "long.pdf", "attachments.file_mb")
}

func TestTheBuiltInReaderFindsWordsByTheirGaps(t *testing.T) {
	var out strings.Builder
	kerned := document("a) Tj [(b) 20 (c) -300 (d)] TJ 1 0 0 1 72 600 Tm (e")
	if status := readPDF(bytes.NewReader(kerned), &out); status != 0 || out.String() != "abc d\ne\f" {
		t.Errorf("status %d, text %q", status, out.String())
	}
}

func TestAMalformedPDFCannotCrashOrHangTheProgram(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	const table = "%PDF-1.5\n1 0 obj\n<</Type/XRef/Size 99999999999/W[1 1 1]/Length 0>>\nstream\n\nendstream\nendobj\nstartxref\n9\n%%EOF\n"
	if file := attached(t, standard, "greedy.pdf", []byte(table)); !strings.Contains(file.Note, "install pdftotext") {
		t.Errorf("note %q", file.Note)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	circle := pdfOf("<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[2 0 R]/Count 1>>")
	if _, err := standard.Stream(ctx, "circle.pdf", bytes.NewReader(circle)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("pages in a circle: %v", err)
	}
}
