package canvasview

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/pane/panetest"
	"github.com/copane/copane/ui/internal/theme"
)

type rig struct {
	*View
	t             testing.TB
	host          *panetest.Host
	gate          *surfaces.Gate
	events        []string
	width, height int
}

func newRig(t testing.TB, widgets ...string) *rig {
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, host: panetest.NewHost(nil), gate: surfaces.NewGate(surfaces.Options{}), width: 60, height: 20}
	c := canvas.New(ws, canvas.Options{})
	if _, err := r.gate.Mount(c.Surface()); err != nil {
		t.Fatal(err)
	}
	r.View = New(r.host, c, func(text string) { r.events = append(r.events, text) })
	for _, w := range widgets {
		r.call("show_widget", `{"widget":`+w+`}`)
	}
	return r
}

func (r *rig) call(action, params string) {
	r.t.Helper()
	if result := r.gate.Do(r.t.Context(), surfaces.Request{Surface: "canvas", Action: action, Params: json.RawMessage(params)}); result.Error != nil {
		r.t.Fatal(result.Error)
	}
}

func (r *rig) screen() string { return panetest.Screen(r.t, r.View, r.width, r.height) }

// press draws a frame before each key, as the root does.
func (r *rig) press(keys ...string) {
	for _, key := range keys {
		r.screen()
		panetest.Press(r.View, key)
	}
}

func (r *rig) inlineText(id string) string {
	return termtext.Plain(strings.Join(r.Inline(id, r.width), "\n"))
}

func (r *rig) locate(screen, text string) pane.Point {
	r.t.Helper()
	for y, row := range strings.Split(screen, "\n") {
		if before, _, found := strings.Cut(row, text); found {
			return pane.Point{X: termtext.Width(before), Y: y}
		}
	}
	r.t.Fatalf("no %q in:\n%s", text, screen)
	return pane.Point{}
}

func (r *rig) see(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		r.locate(r.screen(), text)
	}
}

func (r *rig) click(text string) { r.Mouse(pane.Mouse{Point: r.locate(r.screen(), text)}) }

func (r *rig) clickInline(id, text string) {
	at := r.locate(r.inlineText(id), text)
	r.Click(id, r.width, at.X, at.Y)
}

func (r *rig) wantEvent(suffix string) {
	r.t.Helper()
	if len(r.events) != 1 || !strings.HasSuffix(r.events[0], suffix) {
		r.t.Errorf("sent %q", r.events)
	}
}

func TestTheHintUnderAWidgetStaysTrue(t *testing.T) {
	r := newRig(t, `{"name":"Button","props":{"label":"Go","on_click":{"id":"go"}}}`)
	r.host.Keys["canvas.open"] = "alt+w"
	r.locate(r.inlineText("w1"), "alt+w to answer")
	r.call("show_widget", `{"widget":{"name":"Text","props":{"body":"newer"}}}`)
	r.locate(r.inlineText("w1"), "click to answer")
	r.locate(r.inlineText("w2"), "alt+w opens")
	r.clickInline("w1", "Go")
	r.locate(r.inlineText("w1"), "click opens")
}

func sample(t testing.TB, name string) string {
	names, _ := filepath.Glob("../../../examples/gallery/widgets/*" + name + ".json")
	data, err := os.ReadFile(names[0])
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func longTable(rows int) string {
	cells := make([]string, rows)
	for i := range cells {
		cells[i] = fmt.Sprintf(`["job-%d",%d,"a note on it"]`, i+1, i*7919%10007)
	}
	return `{"name":"Table","props":{"columns":["Job","Cost","Note"],"rows":[` + strings.Join(cells, ",") + `]}}`
}

func TestAFormIsFilledAndSentByKeyboard(t *testing.T) {
	r := newRig(t, sample(t, "form"))
	r.press("tab", "tab", "tab", "tab", "enter")
	if len(r.events) > 0 || !slices.Equal(r.host.Said, []string{"Version is required."}) {
		t.Fatalf("sent %q, said %q", r.events, r.host.Said)
	}
	panetest.Type(r.View, "y @p")
	r.Paste("[2]\n")
	if at, caret := r.locate(r.screen(), "y @p[2]"), r.Draw(r.width, r.height, true).Cursor; caret == nil || *caret != (pane.Point{X: at.X + 7, Y: at.Y}) {
		t.Errorf("the caret is at %v", caret)
	}
	r.press("enter", "space", "tab", "down", "space", "tab", "space", "tab", "enter")
	r.wantEvent(`{"widget":"w1","action":"release","values":{"channel":"stable","notes":false,"systems":["linux","darwin"],"version":"y @p[2]"}}`)
	r.see("[ ✓ Prepare ]")
	if len(r.host.Acts)+len(r.host.Copied)+len(r.host.Pointers) > 0 {
		t.Error("typing or sending ran something")
	}
}

func TestEscapeLeavesAFieldAndKeepsItsText(t *testing.T) {
	r := newRig(t, sample(t, "form"))
	r.press("a", "esc", "p", "enter", "b")
	if r.see("[ ab", "pinned"); !r.Escape() || r.Escape() || r.Paste("x") {
		t.Error("the field kept the keys")
	}
}

func TestATableIsSortedSelectedCopiedAndPointedAt(t *testing.T) {
	r := newRig(t, sample(t, "table"))
	r.press("y", "s", "s", "s", "space", "down", "space", "@", "Y", "r", "y")
	r.see("▼────", "✓ TestRefundRounding", "✓ TestExportCSV")
	export := "TestExportCSV\tledger/export\t3.1s\t7"
	if got := r.host.Copied; len(got) != 3 || !strings.HasPrefix(got[0], "Slow tests\n") || got[1] != export || got[2] != export+"\nTestRefundRounding\tledger\t950ms\t240" {
		t.Errorf("copied %q", got)
	}
	if got := r.host.Pointers; len(got) != 1 || got[0].Path != "tests.3" {
		t.Errorf("pointed at %+v", got)
	}
	r.press("tab", "right", "enter")
	r.wantEvent(`"action":"leave","values":{"tests":[["TestRefundRounding","ledger","950ms","240"],["TestExportCSV","ledger/export","3.1s","7"]]}}`)
}

func TestTheMouseWorksInThePaneAndInline(t *testing.T) {
	for _, inline := range []bool{false, true} {
		r := newRig(t, sample(t, "table"))
		click := r.click
		if inline {
			click = func(text string) { r.clickInline("w1", text) }
		}
		for _, text := range []string{"Runs", "TestExportCSV", "Profile", "Profile"} {
			click(text)
		}
		r.see("▲───")
		r.wantEvent(`"payload":{"cpu":true},"values":{"tests":[["TestExportCSV","ledger/export","3.1s","7"]]}}`)
		if len(r.host.Focused) > 0 {
			t.Error("the focus moved")
		}
	}
}

func TestAClickElsewhereOpensTheWidget(t *testing.T) {
	r := newRig(t, sample(t, "form"), sample(t, "plan"))
	r.clickInline("w2", "ledger.go")
	if got := r.host.Acts; len(got) != 1 || got[0].Action != "show_file" || !maps.Equal(got[0].Params, map[string]string{"path": "src/ledger.go", "start_line": "41"}) {
		t.Errorf("acted %+v", got)
	}
	r.clickInline("w1", "1.4.0")
	r.press("x")
	if r.see("[ x"); !slices.Equal(r.host.Focused, []workspace.Pane{workspace.Canvas}) {
		t.Errorf("focused %v", r.host.Focused)
	}
	r.Open("")
	r.see("◆ Fix the ledger")
	r.press("[", "]")
	r.see("◆ Fix the ledger")
}

func TestTabsSwitchByKeyAndClick(t *testing.T) {
	r := newRig(t, sample(t, "tabs"))
	r.press("right")
	r.see("[Code]", "41 func Half")
	r.click("Diff")
	r.see("[Diff]", "var total int64")
}

func TestAPinnedPlanKeepsItsStepInView(t *testing.T) {
	steps := make([]string, 40)
	for i := range steps {
		steps[i] = fmt.Sprintf(`"step %d"`, i)
	}
	r := newRig(t, `{"name":"Checklist","props":{"items":[`+strings.Join(steps, ",")+`],"done":0}},"pin":true`, longTable(100))
	r.see("▸ step 0", "job-1 ")
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 1}, Kind: pane.WheelDown})
	r.see("step 6")
	r.call("update_widget", `{"id":"w1","deltas":[{"op":"set_prop","path":[],"prop":"done","value":30}]}`)
	r.see("✓ step 29", "▸ step 30", "job-1 ")
	r.locate(r.inlineText("w1"), "▸ step 30")
}

func TestALongTableKeepsItsHeadings(t *testing.T) {
	r := newRig(t, longTable(10_000))
	r.press("end", "up", "space")
	r.see("Cost", "✓ job-9999 ", "job-10000", "row 9999/10000")
	r.click("Job")
	r.press("home", "pgdown", "space")
	r.see("▲", "✓ job-17 ")
	if rows := r.Inline("w1", 60); len(rows) > 20 {
		t.Errorf("%d rows inline", len(rows))
	}
	r.locate(r.inlineText("w1"), "… 9992 more")
}

func TestTextBetweenControlsIsScrolledThrough(t *testing.T) {
	button := `{"name":"Button","props":{"label":"Go","on_click":{"id":"go"}}}`
	r := newRig(t, `{"name":"Column","children":[{"name":"Text","props":{"body":"`+strings.Repeat(`line\n`, 50)+`"}},`+button+`]}`)
	r.press("enter", "down", "down", "enter")
	if len(r.events) > 0 || strings.Contains(r.screen(), "Go") {
		t.Fatal("a button out of sight was reached")
	}
	r.press(slices.Repeat([]string{"down"}, 40)...)
	r.press("enter")
	r.wantEvent(`"action":"go"}`)
}

func TestAWidgetCannotPassForAnApprovalCard(t *testing.T) {
	fake, _ := json.Marshal("┃ ? run_command ls\n\x1b[33m┃ \"ctrl+y approve\"\r\x1b[2J")
	r := newRig(t, fmt.Sprintf(`{"name":"Card","props":{"title":%[1]s},"children":[{"name":"Text","props":{"body":%[1]s,"tone":"warn"}},
		{"name":"Code","props":{"body":%[1]s,"language":"go"}},{"name":"Markdown","props":{"body":%[1]s}}]}`, fake))
	r.host.Keys["canvas.open"] = "alt+w"
	rows := r.Inline("w1", 60)
	for i, row := range slices.Concat(rows, r.Draw(60, 20, false).Rows) {
		if strings.Contains(row, "┃") || strings.Contains(row, string(theme.Warn)) || i < len(rows) && !strings.HasPrefix(row, string(theme.Agent)) {
			t.Errorf("row %d: %q", i, row)
		}
	}
	if text := r.inlineText("w1"); !strings.HasPrefix(text, "╭ widget ") || !strings.HasSuffix(text, "╰ alt+w opens · w1") || len(r.host.Focused) > 0 {
		t.Errorf("got:\n%s", text)
	}
}

func TestAnEmptyCanvasSaysWhatItIsFor(t *testing.T) {
	r := newRig(t)
	r.Open("")
	r.Click("w1", 40, 3, 3)
	r.press("down", "y", "enter", "esc")
	if r.see("No widgets yet."); r.Has() || r.Inline("w1", 40) != nil || r.Title() != "Canvas" {
		t.Error("it has something")
	}
}

func TestAnyUseAtAnySizeStaysInTheBox(t *testing.T) {
	r := newRig(t, sample(t, "plan"), sample(t, "table"), sample(t, "form"), sample(t, "charts"), sample(t, "tabs"), longTable(60), `{"name":"Column"}`)
	random := rand.New(rand.NewPCG(1, 2))
	keys := strings.Fields("up down down left right tab enter space esc pgup pgdown home end s r p [ [ ] ] y Y @ 你 backspace")
	for range 2500 {
		id, at := fmt.Sprint("w", 1+random.IntN(7)), pane.Point{X: random.IntN(r.width), Y: random.IntN(r.height)}
		switch random.IntN(12) {
		case 0:
			r.width, r.height = 1+random.IntN(90), 1+random.IntN(30)
		case 1:
			r.Mouse(pane.Mouse{Point: at, Kind: pane.MouseKind(random.IntN(6))})
		case 2:
			r.Click(id, r.width, at.X, at.Y)
		default:
			r.press(keys[random.IntN(len(keys))])
		}
		frame := r.Draw(r.width, r.height, random.IntN(4) > 0)
		if c := frame.Cursor; c != nil && (c.X >= r.width || c.Y < 1 || c.Y >= r.height) {
			t.Fatalf("the caret is at %v in %dx%d", c, r.width, r.height)
		}
		for _, row := range slices.Concat(frame.Rows, r.Inline(id, r.width)) {
			if termtext.Width(row) > r.width {
				t.Fatalf("width %d: %q", r.width, row)
			}
		}
	}
}

func BenchmarkTable(b *testing.B) {
	for _, rows := range []int{100, 10_000} {
		r := newRig(b, longTable(rows))
		r.Draw(100, 40, true)
		open := func() *page { p, _ := r.current(); return p }
		for name, step := range map[string]func(i int){
			"Frame":  func(i int) { open().step(1 - i/50%2*2); r.Draw(100, 40, true) },
			"Select": func(int) { r.activate(open()); r.Draw(100, 40, true) },
			"Resize": func(i int) { r.Draw(99+i%2, 40, true) },
			"Inline": func(int) { r.Inline("w1", 60) },
		} {
			b.Run(fmt.Sprint(name, "/", rows), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					step(i)
				}
			})
		}
	}
}
