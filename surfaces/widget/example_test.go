package widget_test

import (
	"fmt"

	"github.com/copane/copane/surfaces/widget"
)

func Example() {
	var registry widget.Registry
	registry.Add(widget.Schema{Name: "Text", Props: map[string]widget.Prop{"body": {Type: widget.TypeText, Required: true}}})

	faulty, _ := widget.Parse([]byte(`{"name":"Text","props":{"text":"Hello"}}`))
	fmt.Println(registry.Validate(faulty))

	tree, _ := widget.Parse([]byte(`{"name":"Text","props":{"body":"Hello"}}`))
	tree, err := registry.Update(tree, widget.Delta{Op: widget.AppendText, Prop: "body", Fragment: ", world"})
	fmt.Println(tree.Props["body"], err)
	// Output:
	// missing_prop at $: Text needs the prop "body"
	// extra_prop at $: Text has no prop "text"
	// Hello, world <nil>
}
