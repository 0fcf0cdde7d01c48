{sum}
