package sale

// Audit is the three stores checked against each other. Its figures are units, and in a
// sale that stands still, Stock is the sum of the other four.
type Audit struct {
	OK        bool     `json:"ok"`
	Problems  []string `json:"problems"`
	Stock     int      `json:"stock"`
	Sold      int      `json:"sold"`
	Queued    int      `json:"queued"`
	Failed    int      `json:"failed"`
	Available int      `json:"available"`
}
