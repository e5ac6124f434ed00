package suggest

import "testing"

func TestHint(t *testing.T) {
	options := []string{"model", "base_url", "ask"}
	for word, want := range map[string]string{
		"modle":    `did you mean "model"?`,
		"baseURL":  `did you mean "base_url"?`,
		"aks":      `did you mean "ask"?`,
		"elephant": "use one of: model, base_url, ask",
	} {
		if got := Hint(word, options); got != want {
			t.Errorf("Hint(%q) = %q, want %q", word, got, want)
		}
	}
}
