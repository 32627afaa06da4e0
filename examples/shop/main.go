// Shop is the least that a shop does beside Sluice: it signs logins, hears of orders by webhook, and reports payments.
// docs/integrate.md walks through it. It believes any name and takes no money, so it is only for your own machine.
package main

import (
	"cmp"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	s, err := newShop(settings{
		saleURL:       need("SLUICE_URL") + "/s/" + cmp.Or(os.Getenv("SHOP_SALE"), "boots"),
		adminURL:      need("SLUICE_ADMIN_URL"),
		shopToken:     need("SLUICE_SHOP_TOKEN"),
		jwtSecret:     need("SLUICE_JWT_SECRET"),
		webhookSecret: need("SHOP_WEBHOOK_SECRET"),
	})
	if err != nil {
		log.Fatal("SHOP_WEBHOOK_SECRET must be the secret that `sluice webhook add` printed: ", err)
	}
	server := &http.Server{Addr: cmp.Or(os.Getenv("SHOP_LISTEN"), "127.0.0.1:8090"), Handler: s.routes(), ReadTimeout: 10 * time.Second}
	log.Printf("The shop is at http://%s", server.Addr)
	log.Fatal(server.ListenAndServe())
}

func need(variable string) string {
	value := os.Getenv(variable)
	if value == "" {
		log.Fatalf("%s is not set: see docs/integrate.md", variable)
	}
	return value
}
