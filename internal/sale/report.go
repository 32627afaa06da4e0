package sale

import "time"

// Report is what a process says about itself each second, so that status needs no Prometheus.
type Report struct {
	Name      string    `json:"name"`
	Service   string    `json:"service"`
	Version   string    `json:"version"`
	StartedAt time.Time `json:"started_at"`
	// Breakers is "closed" or "open" for each store.
	Breakers map[string]string `json:"breakers"`
	// Figures are the process's Sluice metrics that have one value, by their names and labels.
	Figures map[string]float64 `json:"figures"`
}
