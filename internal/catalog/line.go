package catalog

import (
	"context"
	"slices"

	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/sale"
)

// LineSizes reads from Redis the size of the line of each fair sale among these. Lines change too often to be kept in memory.
func (c *Catalog) LineSizes(ctx context.Context, listings ...*Listing) (map[*Listing]gate.LineSize, error) {
	fair := slices.DeleteFunc(slices.Clone(listings), func(l *Listing) bool { return l.Admission != sale.Fair || l.Archived })
	if len(fair) == 0 {
		return map[*Listing]gate.LineSize{}, nil
	}
	sizes, err := c.gate.LineSizes(ctx, refs(fair))
	bySale := make(map[*Listing]gate.LineSize, len(sizes))
	for i, size := range sizes {
		bySale[fair[i]] = size
	}
	return bySale, err
}
