package doctor

// Sandbox reports on a trial of the sandbox. Unless the user has asked for one, a failure breaks nothing.
func Sandbox(description string, wanted bool, err error) Finding {
	switch {
	case err != nil && wanted:
		return broken("sandbox", err)
	case err != nil:
		return warning("sandbox", "--sandbox would be refused: "+err.Error(), "")
	case wanted:
		return ok("sandbox", description)
	}
	return ok("sandbox", "off; --sandbox would give "+description)
}
