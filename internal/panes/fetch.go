package panes

import "slices"

// OfferFetch says whether fetch_url is among a model's tools. The user keeps it either way.
func (s *Set) OfferFetch(offered bool) {
	s.fetching.Lock()
	defer s.fetching.Unlock()
	switch withheld := s.restoreFetch != nil; {
	case offered && withheld:
		s.restoreFetch()
		s.restoreFetch = nil
	case !offered && !withheld:
		surface := strict(s.Viewer.Surface())
		surface.Actions = slices.Clone(surface.Actions)
		for i, action := range surface.Actions {
			surface.Actions[i].Tool = action.Tool && action.ID != "fetch_url"
		}
		s.restoreFetch, _ = s.options.Gate.Mount(surface) // New has mounted the same surface
	}
}
