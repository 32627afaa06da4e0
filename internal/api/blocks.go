package api

import "github.com/sluice/sluice/internal/sale"

// Blocks is one page of the blocks in force.
type Blocks struct {
	Blocks []sale.Block `json:"blocks"`
	// Total counts the matches on all pages.
	Total int `json:"total"`
	// Next, as `after`, gets the next page. It is KIND:VALUE of this page's last block, and is left out on the last page.
	Next string `json:"next,omitempty"`
}

// BlockImport is what an import did, or would do.
type BlockImport struct {
	Imported int `json:"imported"`
	// Expired counts the blocks that were left out because their time has passed.
	Expired int `json:"expired"`
	// First shows how the file's first blocks were read.
	First []sale.Block `json:"first"`
}
