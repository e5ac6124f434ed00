package composer_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A model answers each request only when the test says how.
type model chan error

func (m model) Run(ctx context.Context, _ session.Request, emit func(session.Delta)) (session.Reply, error) {
	select {
	case <-ctx.Done():
		return session.Reply{}, ctx.Err()
	case err := <-m:
		if !errors.Is(err, errRefused) {
			emit(session.Delta{Text: "ok"})
		}
		return session.Reply{Stop: session.StopEnd}, err
	}
}

var (
	errRefused = errors.New("refused before a word")
	errCut     = errors.New("cut short")
)

// notes is a source whose searches and reads can be held up.
type notes struct {
	searching, scanning, reading gate
	searchErr                    error

	mu    sync.Mutex
	reads []string
}

type gate chan struct{}

func (g gate) pass(ctx context.Context) error {
	if g != nil {
		select {
		case <-g:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func note(id string) reference.Pointer { return reference.Pointer{Kind: "note", ID: id, Label: id} }

func (*notes) Kind() string  { return "note" }
func (*notes) Title() string { return "Notes" }

func (n *notes) Search(ctx context.Context, query string, found func([]reference.Candidate)) error {
	if err := errors.Join(n.searching.pass(ctx), n.searchErr); err != nil {
		return err
	}
	var rows []reference.Candidate
	for _, id := range []string{"zebra", "zinc"} {
		if strings.HasPrefix(id, query) {
			rows = append(rows, reference.Candidate{Pointer: note(id), Text: id})
		}
	}
	found(rows)
	return n.scanning.pass(ctx)
}

func (n *notes) Resolve(ctx context.Context, p reference.Pointer) (reference.Content, error) {
	n.mu.Lock()
	n.reads = append(n.reads, p.ID)
	n.mu.Unlock()
	return reference.Content{Text: "about " + p.ID}, n.reading.pass(ctx)
}

// A desk is a composer with a real session and real files, in a synctest bubble.
type desk struct {
	*composer.Composer
	t       *testing.T
	root    string
	session *session.Session
	options composer.Options
	model   model
	notes   *notes
	posted  chan func()
	ran     []string
	changes int
	added   []composer.Command
}

func story(t *testing.T, files map[string]string, play func(*desk)) {
	root := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		d := &desk{t: t, root: root, model: make(model), notes: &notes{}, posted: make(chan func(), 1<<12)}
		for name, text := range files {
			d.write(name, text)
		}
		source := reference.NewFiles(root, reference.FilesOptions{})
		d.session = session.New(session.Options{Gate: surfaces.NewGate(surfaces.Options{}), Runner: d.model})
		d.options = composer.Options{
			Session: d.session, Sources: []reference.Source{source, d.notes}, Expand: source.Expand,
			Commands: d.commands,
			Shell:    func(line string) { d.ran = append(d.ran, "sh "+line) },
			Post:     func(fn func()) { d.posted <- fn },
			OnChange: func() { d.changes++ },
			OnPoint:  func(reference.Pointer) {},
			Attacher: noMedia{},
			Room:     func(context.Context) (int, bool) { return 0, false },
		}
		d.Composer = composer.New(d.options)
		t.Cleanup(func() {
			d.Close()
			d.session.Stop()
			source.Close()
		})
		play(d)
	})
}

func (d *desk) commands() []composer.Command {
	command := func(name, args string, aliases ...string) composer.Command {
		return composer.Command{Name: name, Args: args, Aliases: aliases, Run: func(args string) error {
			if args == "bad" {
				return errors.New("no such thing")
			}
			d.ran = append(d.ran, strings.TrimSpace(name+" "+args))
			return nil
		}}
	}
	return append([]composer.Command{command("new", "", "clear"), command("models", ""), command("model", "[name]"), command("export", "<file>")}, d.added...)
}

func (d *desk) write(name, text string) {
	path := filepath.Join(d.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		d.t.Fatal(err)
	}
}

// settle lets everything happen that can without the clock or the model.
func (d *desk) settle() {
	for {
		synctest.Wait()
		d.Tick()
		synctest.Wait()
		if len(d.posted) == 0 {
			return
		}
		for len(d.posted) > 0 {
			(<-d.posted)()
		}
	}
}

// elapse moves the bubble's clock past every wait of the menu.
func (d *desk) elapse() {
	<-time.After(time.Second)
	d.settle()
}

// burst types with no time for anything in the background. A line feed is Enter.
func (d *desk) burst(text string) {
	for _, r := range text {
		if r == '\n' {
			d.Do(composer.Enter)
		} else {
			d.Insert(string(r))
		}
	}
}

func (d *desk) keys(text string) {
	for _, r := range text {
		d.burst(string(r))
		d.settle()
	}
}

func (d *desk) do(actions ...composer.Action) {
	for _, action := range actions {
		d.Do(action)
		d.settle()
	}
}

func (d *desk) reply(err error) {
	d.model <- err
	d.settle()
}

// restart carries what was saved over to a new composer.
func (d *desk) restart() { d.restartWith(d.Save()) }

func (d *desk) restartWith(saved composer.Saved) {
	d.Close()
	d.Composer = composer.New(d.options)
	if err := d.Load(saved); err != nil {
		d.t.Fatal(err)
	}
	d.settle()
}

func (d *desk) sent() (messages []session.Message) {
	for i := range d.session.Len() {
		if m := d.session.At(i); m.Role == session.User && !m.Local {
			messages = append(messages, m)
		}
	}
	return messages
}

func (d *desk) want(what string, got []string, want ...string) {
	d.t.Helper()
	if !slices.Equal(got, want) {
		d.t.Fatalf("%s = %q, want %q", what, got, want)
	}
}

func each[T any](items []T, text func(T) string) (texts []string) {
	for _, item := range items {
		texts = append(texts, text(item))
	}
	return texts
}

func (d *desk) wantText(want string) {
	d.t.Helper()
	d.want("text", []string{reference.Display(d.Text())}, want)
}

func (d *desk) wantSent(want ...string) {
	d.t.Helper()
	d.want("sent", each(d.sent(), func(m session.Message) string { return reference.Display(m.Text) }), want...)
}

func (d *desk) entries() (entries []composer.Entry) {
	for i := range d.View().Queue.Len {
		entries = append(entries, d.Entry(i))
	}
	return entries
}

func (d *desk) wantQueue(want ...string) {
	d.t.Helper()
	d.want("queue", each(d.entries(), func(e composer.Entry) string { return e.Text }), want...)
}

// wantRows checks the menu's rows. With none wanted, there must be no menu.
func (d *desk) wantRows(want ...string) {
	d.t.Helper()
	menu := d.View().Menu
	if (menu == nil) != (len(want) == 0) {
		d.t.Fatalf("menu = %+v, want rows %q", menu, want)
	}
	if menu != nil {
		d.want("rows", each(menu.Rows, func(r composer.MenuRow) string { return r.Text }), want...)
	}
}

// wantValues checks what the last message carried. "-" stands for a pointer with a note.
func (d *desk) wantValues(want ...string) {
	d.t.Helper()
	sent := d.sent()
	d.want("values", each(sent[len(sent)-1].References, func(r reference.Reference) string {
		if r.Value == nil && r.Note != "" {
			return "-"
		}
		return *r.Value
	}), want...)
}

func (d *desk) wantIn(text, part string) {
	d.t.Helper()
	if !strings.Contains(text, part) {
		d.t.Fatalf("%q lacks %q", text, part)
	}
}

func (d *desk) transcript() string {
	var b strings.Builder
	for i := range d.session.Len() {
		b.WriteString(d.session.At(i).Text + "\n")
	}
	return b.String()
}

// noMedia admits any file, and finds none behind a reference.
type noMedia struct{}

func (noMedia) Admit([]session.Attachment, session.Attachment) error { return nil }

func (noMedia) Media(context.Context, reference.Pointer) (*session.Attachment, error) {
	return nil, nil
}
