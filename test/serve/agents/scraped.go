// A busy program that serves net/http/pprof on loopback, and prints its address.
package main

import (
	"fmt"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"time"
)

var sum int
var buffer []byte

//go:noinline
func hot_checkout() {
	for i := 0; i < 10_000_000; i++ {
		sum += i % 7
	}
}

//go:noinline
func hot_allocate() {
	buffer = make([]byte, 4<<20)
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		os.Exit(1)
	}
	fmt.Println(listener.Addr())
	go http.Serve(listener, nil)
	for end := time.Now().Add(3 * time.Minute); time.Now().Before(end); {
		hot_checkout()
		hot_allocate()
		time.Sleep(10 * time.Millisecond)
	}
}
