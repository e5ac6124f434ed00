package secrets

// Mask is MaskFile for a filter that knows no folder.
func Mask(path, text string) (string, bool) {
	masked := (*Filter)(nil).MaskFile(path, text)
	return masked, masked != text
}
