package desk

import "slices"

// OfferFetch says whether fetch_url is among a model's tools. The user keeps it either way.
func (d *Desk) OfferFetch(offered bool) {
	d.fetching.Lock()
	defer d.fetching.Unlock()
	switch withheld := d.restoreFetch != nil; {
	case offered && withheld:
		d.restoreFetch()
		d.restoreFetch = nil
	case !offered && !withheld:
		surface := d.Viewer.Surface()
		surface.Strict = true
		surface.Actions = slices.Clone(surface.Actions)
		for i, action := range surface.Actions {
			surface.Actions[i].Tool = action.Tool && action.ID != "fetch_url"
		}
		d.restoreFetch, _ = d.Gate.Mount(surface) // New has mounted the same surface
	}
}
