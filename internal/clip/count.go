package clip

import "fmt"

// Count writes a number of tokens in a few cells, such as 8.4k.
func Count(tokens int) string {
	switch {
	case tokens < 1000:
		return fmt.Sprint(tokens)
	case tokens < 10_000:
		return fmt.Sprintf("%.1fk", float64(tokens)/1e3)
	case tokens < 1_000_000:
		return fmt.Sprintf("%dk", tokens/1000)
	}
	return fmt.Sprintf("%.1fM", float64(tokens)/1e6)
}
