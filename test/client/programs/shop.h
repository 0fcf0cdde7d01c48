#include <vector>

namespace shop
{
template <typename T> struct Basket
{
	std::vector<T> prices;

	void
	add(T price)
	{
		prices.push_back(price);
	}

	template <typename F>
	T
	total(F adjust) const
	{
		T sum = 0;
		for (T price : prices)
			sum += adjust(price);
		return sum;
	}
};

long checkout(Basket<long> &basket, long tax);
} // namespace shop
