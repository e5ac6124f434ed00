//go:build !linux && !darwin

package changes

func copyAttributes(_, _ string) error { return nil }
