package proposal

import (
	"fmt"
	"strings"
	"testing"
)

func TestArgumentsPastALimitAreRefused(t *testing.T) {
	list := func(n int) string { return `{"a":[` + strings.Repeat("1,", n-1) + `1]}` }
	nested := func(n int) string { return strings.Repeat(`{"a":`, n-1) + "1" + strings.Repeat("}", n-1) }
	for args, want := range map[string]string{
		`{"a":"` + strings.Repeat("x", maxBytes) + `"}`: "256 KiB",
		nested(maxDepth): "<nil>", nested(maxDepth + 1): "64 deep",
		list(maxNodes): "50000 values", list(30_000): "100000 steps", list(20_000): "<nil>",
	} {
		if got := fmt.Sprint(admit([]byte(args), []byte(`{"properties":{"a":{"items":{"enum":[1,2,3]}}}}`))); !strings.Contains(got, want) {
			t.Errorf("%d bytes: got %s, want %s", len(args), got, want)
		}
	}
}
