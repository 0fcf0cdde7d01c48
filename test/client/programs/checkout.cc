// A second unit, which instantiates some of the same templates as shop.cc.
#include "shop.h"

long
shop::checkout(Basket<long> &basket, long tax)
{
	struct Rounding
	{
		__attribute__((noinline)) static long
		up(long price)
		{
			return (price + 4) / 5 * 5;
		}
	};
	if (basket.prices.empty())
		basket.add(tax);
	return Rounding::up(
		basket.total([tax](long price) { return price + price * tax % 97; }));
}
