{whole}
