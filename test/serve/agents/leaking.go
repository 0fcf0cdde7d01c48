// A program that serves net/http/pprof on loopback, and prints its address.
// It holds a cache of a steady size.  Each request for /work makes garbage, and leaks 4 MB.
package main

import (
	"fmt"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"
	"time"
)

var cache, sessions [][]byte
var page []byte

//go:noinline
func fillCache() {
	for i := 0; i < 64; i++ {
		cache = append(cache, make([]byte, 1<<20))
	}
}

//go:noinline
func renderPage() {
	page = make([]byte, 8<<20)
}

//go:noinline
func rememberSession() {
	sessions = append(sessions, make([]byte, 4<<20))
}

func work(http.ResponseWriter, *http.Request) {
	renderPage()
	rememberSession()

	// A heap profile is as of the last garbage collection.
	runtime.GC()
}

func main() {
	// At the default rate, one in 3,000 of the leaked blocks would not be sampled.
	runtime.MemProfileRate = 64 << 10
	fillCache()
	http.HandleFunc("/work", work)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		os.Exit(1)
	}
	fmt.Println(listener.Addr())
	go http.Serve(listener, nil)
	time.Sleep(3 * time.Minute)
}
