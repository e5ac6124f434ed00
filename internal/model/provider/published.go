package provider

import (
	"cmp"
	"context"
	"slices"

	"github.com/copane/copane/internal/model/catalog"
)

// published is what the catalog says of the model at this address. Settings and the server both override it.
func (c *client) published() catalog.Model { return catalog.Lookup(c.base, c.Model) }

// replyWindow is the window that a reply reports, given the one that came with it. A session keeps the first that
// it is told, so the server is asked before the catalog's is given out.
func (r *runner) replyWindow(ctx context.Context, reported int) int {
	if known := cmp.Or(r.Window, reported); known > 0 {
		return known
	}
	published := r.published().Window
	if published == 0 {
		return 0
	}
	if r.vendorWindow.Load() == 0 {
		said := r.window(ctx)
		if ctx.Err() != nil {
			return said
		}
		r.vendorWindow.Store(int64(cmp.Or(said, published)))
	}
	return int(r.vendorWindow.Load())
}

// catalogDeniesVision reports whether the catalog says that the model takes no images, and the server does not deny it.
func (c *client) catalogDeniesVision(ctx context.Context) bool {
	if !c.published().NoVision {
		return false
	}
	var list struct{ Data []listing }
	c.lookUp(ctx, c.listURL(), nil, &list)
	for _, model := range list.Data {
		if model.ID == c.Model {
			return !slices.Contains(model.Architecture.Inputs, "image")
		}
	}
	return true
}
