package attach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/session"
)

var standard = Reader{Limits: Default}

func write(t testing.TB, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func attached(t testing.TB, r Reader, name string, data []byte) session.Attachment {
	t.Helper()
	file, err := r.Stream(t.Context(), name, bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v, want one with %q", err, part)
		}
	}
}

func noise(n int) []byte {
	data := make([]byte, n)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	return data
}

func TestTextArrivesTheSameHoweverItWasSaved(t *testing.T) {
	const want = "café – 5 €\nsecond line\n"
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		text := strings.ReplaceAll(want, "\n", ending)
		var saved [][]byte
		for _, e := range []textfile.Encoding{textfile.UTF8, textfile.UTF8BOM, textfile.UTF16LE, textfile.UTF16BE, textfile.Windows1252} {
			saved = append(saved, must(e.Encode(text)))
		}
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			saved = append(saved, must(unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(text))))
		}
		for _, data := range saved {
			file := attached(t, standard, "notes.png", data)
			if file.Text != want || file.MediaType != typeText || file.Data != nil {
				t.Errorf("%q gave %+v", data, file)
			}
			if (string(data) == want) != (file.Original == nil) || file.Original != nil && !bytes.Equal(file.Original, data) {
				t.Errorf("%q kept %q", data, file.Original)
			}
		}
	}
}

func TestTextThatResemblesABinaryIsText(t *testing.T) {
	for _, text := range []string{"BMW sales rose last year", "GIF89a is a format", "a log in which a crash left a \x00 behind"} {
		if file := attached(t, standard, "a", []byte(text)); file.Text != text {
			t.Errorf("%q gave %+v", text, file)
		}
	}
}

func TestOtherBinariesAreKeptWithANote(t *testing.T) {
	for data, kind := range map[string]string{
		"PK\x03\x04\x14\x00\x00\x00":                              "application/zip",
		"\x00\x00\x00\x18ftypheic\x00\x00":                        "image/heic",
		"\x01\x00\x02\x00\x03\x00\x04\x00":                        typeBinary,
		string(bytes.ReplaceAll(noise(500), []byte{0}, []byte{})): typeBinary,
	} {
		file := attached(t, standard, "a.txt", []byte(data))
		if file.MediaType != kind || string(file.Data) != data || file.Text != "" || !strings.Contains(file.Note, "save it by its id") {
			t.Errorf("want %s, got %s with note %q", kind, file.MediaType, file.Note)
		}
	}
}

func TestSecretsAreMaskedAndNoOriginalIsKept(t *testing.T) {
	dir := t.TempDir()
	env := write(t, dir, ".env", []byte("TOKEN=hunter2\r\n"))
	paths := []string{env, write(t, dir, "notes", []byte("-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----\n"))}
	if link := filepath.Join(dir, "harmless.txt"); os.Symlink(env, link) == nil {
		paths = append(paths, link)
	}
	for _, path := range paths {
		file := must(standard.File(t.Context(), path))
		if strings.Contains(file.Text, "hunter2") || file.Original != nil || file.Note != maskedNote {
			t.Errorf("%s gave %+v", path, file)
		}
	}
	_, err := standard.File(t.Context(), write(t, dir, "store.p12", []byte("0\x82\x00\x00hunter2")))
	wantError(t, err, "store.p12", "credentials")
}

func TestAPrivateFileIsRefusedThroughALinkToo(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	if err := os.Symlink(write(t, dir, "config.yaml", []byte("key: 1")), link); err != nil {
		t.Skip(err)
	}
	r := Reader{Limits: Default, Private: func(abs string) bool { return filepath.Base(abs) == "config.yaml" }}
	_, err := r.File(t.Context(), link)
	wantError(t, err, "deny rule")
}

func TestWhatIsNoFileIsRefused(t *testing.T) {
	dir := t.TempDir()
	_, err := standard.File(t.Context(), dir)
	wantError(t, err, "folder")
	if _, err = standard.File(t.Context(), filepath.Join(dir, "a\x1b[2Jb")); err == nil || strings.Contains(err.Error(), "\x1b") {
		t.Errorf("a missing file gave %q", err)
	}
	for _, text := range []string{"", "\n", "\xef\xbb\xbf"} {
		if _, err := standard.Stream(t.Context(), "stdin", strings.NewReader(text)); !errors.Is(err, ErrEmpty) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

type endless struct{ read int64 }

func (e *endless) Read(p []byte) (int, error) {
	e.read += int64(len(p))
	return copy(p, bytes.Repeat([]byte("y"), len(p))), nil
}

func TestEndlessInputIsRefusedAtTheLimit(t *testing.T) {
	var input endless
	r := Reader{Limits: Limits{FileBytes: 64 << 10}}
	_, err := r.Stream(t.Context(), "stdin", &input)
	wantError(t, err, "stdin", "64 KiB", "attachments.file_mb")
	if input.read > 5*r.Limits.FileBytes {
		t.Errorf("read %d bytes", input.read)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := standard.Stream(ctx, "stdin", &input); !errors.Is(err, context.Canceled) {
		t.Errorf("after a stop: %v", err)
	}
}

func TestTheLimitMeasuresWhatIsSent(t *testing.T) {
	const limit = 10_000
	r := Reader{Limits: Limits{FileBytes: limit}}
	wide := must(textfile.UTF16LE.Encode("x" + strings.Repeat("\r\n", limit-1)))
	if file := attached(t, r, "a", wide); len(file.Text) != limit {
		t.Errorf("sent %d bytes", len(file.Text))
	}
	_, err := r.Stream(t.Context(), "b.txt", strings.NewReader(strings.Repeat("x", limit+1)))
	wantError(t, err, "b.txt", "attachments.file_mb")
}

func TestAdmit(t *testing.T) {
	limits := Limits{FileBytes: 6, MessageBytes: 10, Count: 2}
	file := func(name, text string) session.Attachment { return attached(t, standard, name, []byte(text)) }
	held := []session.Attachment{file("a", "123456")}
	if err := limits.Admit(held, file("a", "1234")); err != nil {
		t.Errorf("other content of the same name, exactly at the limit: %v", err)
	}
	wantError(t, limits.Admit(held, file("b.txt", "12345")), "b.txt", "10 B", "attachments.message_mb")
	wantError(t, limits.Admit(held, file("a", "123456")), "already")
	wantError(t, limits.Admit(nil, file("c.txt", "1234567")), "c.txt", "6 B", "attachments.file_mb")
	wantError(t, limits.Admit(append(held, file("b", "1")), file("d.txt", "1")), "d.txt", "2", "attachments.count")
}

func FuzzStream(f *testing.F) {
	for _, seed := range [][]byte{[]byte("text"), []byte("a\x00b\x00"), encoded(typePNG, corners(4, 4)), encoded(typeGIF, corners(4, 4)), turned(6)} {
		f.Add(seed)
	}
	id := regexp.MustCompile(`^[A-Za-z0-9_-]{8,64}$`)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, kind := range []string{typeJPEG, typePNG, typeWebP, typeTIFF} {
			if o := orientationOf(data, kind); o < 1 || o > 8 {
				t.Errorf("orientation %d", o)
			}
		}
		if file, err := standard.Stream(t.Context(), "é /", bytes.NewReader(data)); err == nil && !id.MatchString(file.ID) {
			t.Errorf("id %q", file.ID)
		}
	})
}

// One operation attaches a file of 400 KB or 4 MB, with CRLF and a key to mask.
func BenchmarkTenfoldAttachedFile(b *testing.B) {
	const line, key = "a line of a log, as long as most of them are\r\n", "-----BEGIN PRIVATE KEY-----\r\nc2VjcmV0\r\n-----END PRIVATE KEY-----\r\n"
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(times, "x"), func(b *testing.B) {
			path := write(b, b.TempDir(), "a.log", bytes.Repeat([]byte(strings.Repeat(line, 400_000/len(line))+key), times))
			b.ReportAllocs()
			for b.Loop() {
				must(standard.File(b.Context(), path))
			}
		})
	}
}
