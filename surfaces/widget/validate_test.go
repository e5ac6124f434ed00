package widget_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/surfaces/widget"
)

const registryJSON = `{"widgets":{
"Card":{"name":"Card","description":"","props":{"title":{"ty":"text","required":true},"subtitle":{"ty":"text"}},"children":{"kind":"any"}},
"Text":{"name":"Text","description":"","props":{"body":{"ty":"text","required":true}},"children":{"kind":"none"}},
"Button":{"name":"Button","description":"","props":{"label":{"ty":"text","required":true},"on_click":{"ty":"action","required":true}},"children":{"kind":"none"}},
"Tabs":{"name":"Tabs","description":"","children":{"kind":"only_of","value":["Tab"]}},
"Tab":{"name":"Tab","description":"","props":{"title":{"ty":"text","required":true}},"children":{"kind":"any"}},
"Meta":{"name":"Meta","description":"","props":{"data":{"ty":"any","required":true}},"children":{"kind":"none"},"allow_extra_props":true}}}`

func registry(t testing.TB) *widget.Registry {
	t.Helper()
	r := new(widget.Registry)
	if err := json.Unmarshal([]byte(registryJSON), r); err != nil {
		t.Fatal(err)
	}
	return r
}

func node(name, props string, children ...string) string {
	return fmt.Sprintf(`{"name":%q,"props":{%s},"children":[%s]}`, name, props, strings.Join(children, ","))
}

func parse(t testing.TB, text string) widget.Widget {
	t.Helper()
	w, err := widget.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return w
}

func TestValidationGivesEveryErrorInOrder(t *testing.T) {
	type E = widget.Error
	const root, first = widget.Root, widget.Path("$.children[0]")
	missing := func(name, prop string, at widget.Path) E {
		return E{Kind: widget.MissingProp, Widget: name, Prop: prop, Path: at}
	}
	wrong := func(name, prop string, got widget.Type) E {
		return E{Kind: widget.WrongPropType, Widget: name, Prop: prop, Expected: widget.TypeText, Got: got, Path: root}
	}
	extra := func(prop string) E { return E{Kind: widget.ExtraProp, Widget: "Button", Prop: prop, Path: root} }
	unknown := func(name string, at widget.Path) E { return E{Kind: widget.UnknownWidget, Name: name, Path: at} }
	disallowed := func(parent, child string) E {
		return E{Kind: widget.DisallowedChild, Parent: parent, Child: child, Path: first}
	}
	for tree, want := range map[string]widget.Errors{
		node("Card", `"title":"a"`, node("Text", `"body":"b"`)): nil,
		node("Meta", `"data":null,"x":1`):                       nil,
		node("card", ""):                                        {unknown("card", root)},
		node("Button", ""):                                      {missing("Button", "label", root), missing("Button", "on_click", root)},
		node("Text", `"body":42`):                               {wrong("Text", "body", "number")},
		node("Card", `"title":"a","subtitle":null`):             {wrong("Card", "subtitle", "null")},
		node("Button", `"zz":"a","label":1,"Aa":"b"`): {
			missing("Button", "on_click", root), extra("Aa"), wrong("Button", "label", "number"), extra("zz"),
		},
		node("Card", `"title":"a"`, node("Foo", "", node("Bar", ""))): {unknown("Foo", first)},
		node("Tabs", "", node("Text", "")):                            {disallowed("Tabs", "Text"), missing("Text", "body", first)},
		node("Tabs", "", node("Foo", "")):                             {disallowed("Tabs", "Foo"), unknown("Foo", first)},
		node("Text", `"body":"a"`, node("Tabs", "")):                  {disallowed("Text", "Tabs")},
		node("Card", "", node("Card", "", node("Text", "")), node("Text", "")): {
			missing("Card", "title", root), missing("Card", "title", first),
			missing("Text", "body", "$.children[0].children[0]"), missing("Text", "body", "$.children[1]"),
		},
	} {
		plain := parse(t, tree)
		tagged, _ := json.Marshal(plain)
		for _, w := range []widget.Widget{plain, parse(t, string(tagged))} {
			if got := registry(t).Validate(w); !slices.Equal(got, want) {
				t.Errorf("%s\ngot:\n%v\nwant:\n%v", tree, got, want)
			}
		}
	}
}

func TestAnErrorIsAFlatObject(t *testing.T) {
	got, _ := json.Marshal(registry(t).Validate(parse(t, node("Text", `"body":42`))))
	if want := `[{"kind":"wrong_prop_type","widget":"Text","prop":"body","expected":"text","got":"number","path":"$"}]`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestARegistryIsPublishedInTheProtocolsForm(t *testing.T) {
	var r widget.Registry
	r.Add(widget.Schema{Name: "Tab"})
	r.Add(widget.Schema{
		Name: "Tabs", Props: map[string]widget.Prop{"active": {Type: widget.TypeNumber}},
		Children: widget.Children{Kind: widget.OnlyOf, Names: []string{"Tab"}},
	})
	const want = `{"widgets":{"Tab":{"name":"Tab","description":"","children":{"kind":"none"},"allow_extra_props":false},` +
		`"Tabs":{"name":"Tabs","description":"","props":{"active":{"ty":"number","required":false}},` +
		`"children":{"kind":"only_of","value":["Tab"]},"allow_extra_props":false}}}`
	if data, err := json.Marshal(r); err != nil || string(data) != want {
		t.Errorf("%v: %s", err, data)
	}
}

func TestAddingANameAgainReplacesItsSchema(t *testing.T) {
	r := registry(t)
	r.Add(widget.Schema{Name: "Card"})
	if errs := r.Validate(parse(t, node("Card", "", node("Tabs", "")))); len(errs) != 1 || errs[0].Kind != widget.DisallowedChild {
		t.Errorf("got %v", errs)
	}
}
