"""Generate shop.csv: half a year of till lines from an invented deli. Run it from any folder."""

import csv
import random
from datetime import datetime, timedelta
from pathlib import Path

# Code, name, category, price and cost.
PRODUCTS = {
    "0101": ("Sourdough loaf", "Bakery", 4.20, 1.60),
    "0102": ("Croissant", "Bakery", 1.85, 0.55),
    "0103": ("Water crackers", "Bakery", 2.40, 1.30),
    "0201": ("Whole milk", "Dairy", 1.15, 0.98),
    "0202": ("Salted butter", "Dairy", 2.95, 2.10),
    "0203": ("Brie de Meaux", "Dairy", 7.80, 4.70),
    "0204": ("Parmesan", "Dairy", 6.50, 4.10),
    "0205": ("Free-range eggs", "Dairy", 2.60, 1.80),
    "0301": ("Fresh tagliatelle", "Pantry", 3.40, 1.50),
    "0302": ("Basil pesto", "Pantry", 3.95, 1.90),
    "0303": ("Olive oil", "Pantry", 9.50, 6.80),
    "0304": ("Fig chutney", "Pantry", 4.25, 1.70),
    "0305": ("Dark chocolate", "Pantry", 3.10, 1.45),
    "0401": ("Rioja Reserva", "Wine", 14.00, 8.20),
    "0402": ("Prosecco", "Wine", 11.50, 7.10),
    "0501": ("Coffee beans", "Coffee", 8.90, 4.30),
    "0502": ("Paper filters", "Coffee", 3.50, 1.20),
    "0503": ("Pour-over kit", "Coffee", 32.00, 19.00),
    "0504": ("Hand grinder", "Coffee", 45.00, 28.00),
    "0601": ("Smoked salmon", "Counter", 8.40, 5.90),
    "0602": ("Parma ham", "Counter", 5.60, 3.40),
    "0603": ("Green olives", "Counter", 3.30, 1.40),
    "0701": ("Tomatoes", "Produce", 2.20, 1.50),
    "0702": ("Lemons", "Produce", 0.45, 0.25),
}
# Why people come, and how often members and guests do.
ERRANDS = [
    (["0101", "0201", "0202", "0205"], 5, 4),
    (["0102", "0201", "0501"], 3, 3),
    (["0301", "0302", "0204", "0701"], 2, 4),
    (["0401", "0203", "0103", "0304"], 4, 1),
    (["0402", "0601", "0702"], 1, 1),
    (["0602", "0603", "0101"], 1, 2),
]
# Some customers take up coffee, over successive visits.
COFFEE_HABIT = [["0503"], ["0501", "0502"], ["0504", "0501"]]
EVERYDAY = [code for code, product in PRODUCTS.items() if product[2] < 20]


def visits(rng: random.Random):
    for number in range(1, 241):
        is_member, habit = rng.random() < 0.45, list(COFFEE_HABIT) * (rng.random() < 0.15)
        weights = [errand[1 if is_member else 2] for errand in ERRANDS]
        for day in sorted(rng.sample(range(181), rng.randint(2, 7))):
            errand = rng.choices(ERRANDS, weights)[0][0]
            codes = [code for code in errand if rng.random() < 0.85] or errand[:1]
            codes += rng.sample(EVERYDAY, rng.randint(0, 2))
            if habit and rng.random() < 0.8:
                codes += habit.pop(0)
            time = datetime(2026, 1, 1, 8) + timedelta(days=day, minutes=rng.randrange(600))
            quantities = [rng.choice([1, 1, 1, 2, 3]) if code in EVERYDAY else 1 for code in codes]
            customer = f"C{number:03}", "member" if is_member else "guest"
            yield time, customer, list(zip(codes, quantities, strict=True))
            if rng.random() < 0.02:
                yield time + timedelta(days=1), customer, [(codes[-1], -1)]


def main() -> None:
    with Path(__file__).with_name("shop.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        header = "basket time customer group item name category quantity price cost"
        writer.writerow(header.split())
        for basket, (time, customer, lines) in enumerate(sorted(visits(random.Random(7))), 1001):
            for code, quantity in lines:
                name, category, price, cost = PRODUCTS[code]
                product = [code, name, category, quantity, f"{price:.2f}", f"{cost:.2f}"]
                writer.writerow([basket, f"{time:%Y-%m-%d %H:%M}", *customer, *product])


if __name__ == "__main__":
    main()
