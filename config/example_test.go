package config_test

import (
	"fmt"

	"github.com/copane/copane/config"
)

func ExampleCheck() {
	fmt.Println(config.Check("approve", "edit"))
	// Output: "edit" is not a value of approve; did you mean "edits"?
}
