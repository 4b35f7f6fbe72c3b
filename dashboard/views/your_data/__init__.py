"""The Your data page: would meta-learning help on the visitor's own table or images?"""
