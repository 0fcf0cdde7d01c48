// Templates, lambdas and inlining, for the tests of debug files.
#include "shop.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace
{
long
discount(long price)
{
	return price > 100 ? price - price / 10 : price;
}
} // namespace

int
main(int argc, char **argv)
{
	shop::Basket<long> basket;
	for (long i = 0; i < 1000 * argc; i++)
		basket.add(discount(i * 7919 % 1009));
	std::sort(basket.prices.begin(), basket.prices.end(),
			  [](long a, long b) { return a > b; });
	long sum = 0;
	for (long rounds = argc > 1 ? std::atol(argv[1]) : 1; rounds > 0; rounds--)
		sum += shop::checkout(basket, rounds);
	std::printf("%ld\n", sum);
}
