{wanted}
